"""What a model learned from, recognised by its notes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Self

import numpy as np

from pianoprint.attribution.model import USAGE
from pianoprint.errors import InputError
from pianoprint.evaluation.fingerprints import Fingerprints
from pianoprint.features.melody import melodic_patterns
from pianoprint.features.usage import Usage
from pianoprint.features.voicings import voicings
from pianoprint.models.folder import ModelFolder, running
from pianoprint.performance.cleanup import clean
from pianoprint.performance.notes import Performance
from pianoprint.store.registry import SHIPPED, Registry

LEARNED = "learned.npz"
FEWEST_OWN = 10  # shapes: a prolific performer's counts can cover a new recording that has few rare ones


@dataclass
class Learned:
    """The recordings of a model and of those that it builds on. `gaps` say which cannot be recognised."""

    tests: list[Callable[[Performance], bool]] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)

    @classmethod
    def of(cls, name: str, registry: Registry) -> Self:
        learned, folder, seen = cls(), registry.folder_of(name, "performers"), set()
        only_networks = False  # `quick` takes nothing else from its base, and only `network` trains them
        while folder.version not in seen:
            seen.add(folder.version)
            made = folder.manifest.provenance
            if not only_networks or made.recipe == "network":
                with running():
                    learned._add(name, folder)
            only_networks |= made.recipe == "quick"
            if base := made.base:
                base_name, _, version = base.partition("@")
                try:
                    name, folder = base, registry.version(base_name, version)
                except InputError:
                    learned.gaps.append(
                        f'It builds on "{base}", which is not here, so that model\'s training recordings may '
                        "be among those scored. Import that model to leave them out."
                    )
        return learned

    def holds(self, notes: Performance) -> bool:
        return any(test(notes) for test in self.tests)

    def _add(self, name: str, folder: ModelFolder) -> None:
        if prints := _fingerprints(folder):
            self.tests.append(prints.holds)
        elif folder.has(USAGE):
            self.tests.append(partial(_counted, Usage.from_arrays(folder.arrays(USAGE))))
            self.gaps.append(
                f'"{name}" has no fingerprints of its training recordings. Most exact copies are recognised, '
                "but other transcriptions may be among those scored. Train it again to leave them all out."
            )
        else:
            self.gaps.append(
                f'"{name}" cannot tell which recordings it learned from, so they may be among those scored. '
                "Train it again to leave them out."
            )


def _fingerprints(folder: ModelFolder) -> Fingerprints | None:
    if folder.has(LEARNED):
        return Fingerprints.from_arrays(folder.arrays(LEARNED))
    with np.load(SHIPPED / LEARNED, allow_pickle=False) as shipped:
        if folder.manifest.provenance.corpus_sha256 not in shipped["corpora"]:
            return None
        names = [performer.name for performer in folder.manifest.performers]
        return Fingerprints.from_arrays(shipped).only(np.isin(shipped["performers"], names))


def _counted(usage: Usage, notes: Performance) -> bool:
    """Whether one performer's counts cover every pattern and voicing here, as they do a training recording's.

    A training recording is also their only one with some of those shapes. A new recording that has so many
    rare shapes nearly always has one that they never played.
    """
    cleaned = clean(notes).performance
    keys, times = np.unique(
        np.concatenate((melodic_patterns(cleaned).key, voicings(cleaned).key)), return_counts=True
    )
    columns = usage.columns(keys)
    columns, times = columns[columns >= 0], times[columns >= 0]
    covered = (usage.counts[:, columns] >= times).all(axis=1)
    return bool((covered & ((usage.recordings[:, columns] == 1).sum(axis=1) >= FEWEST_OWN)).any())
