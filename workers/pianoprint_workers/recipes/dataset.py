"""A corpus as recipes learn from it."""

import difflib
import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.corpus.entry import Labelled
from pianoprint.corpus.importing import FEWEST_RECORDINGS, import_corpus
from pianoprint.corpus.splits import folds, is_held_out
from pianoprint.errors import InputError
from pianoprint.models.manifest import Performer
from pianoprint.names import find_performer
from pianoprint.performance.cleanup import clean
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence, Hearer
from pianoprint_workers.fitting.trials import Sample
from pianoprint_workers.fitting.validating import FOLDS, Validation
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.training.packed import PackedCorpus, Take

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Dataset:
    training: list[Labelled]
    held_out: list[Labelled]  # the corpus's own validation and test recordings, which are only ever scored
    performers: list[str]
    sha256: str

    @classmethod
    def read(
        cls,
        run: Run,
        *,
        fewest_performers: int = 2,
        fewest_recordings: int = FEWEST_RECORDINGS,
        only: Sequence[str] = (),
    ) -> Self:
        """With `only`, everyone else's recordings are left out."""
        with run.reading(0.1, "Reading the corpus") as progress:
            corpus = import_corpus(
                run.corpus, limits=run.settings, fewest_recordings=fewest_recordings, progress=progress
            )
        for line in corpus.report.lines():
            log.info("%s", line)
        recordings = _by(only, corpus.recordings)
        training = [recording for recording in recordings if not is_held_out(recording.entry)]
        performers = sorted({recording.entry.performer for recording in training})
        if len(performers) < fewest_performers:
            faults = [
                *corpus.report.warnings[:3],
                *(f"{u.file}: {u.error}" for u in corpus.report.unreadable[:3]),
            ]
            message = f"Performers with enough music: {len(performers)}, of {fewest_performers} needed."
            raise InputError(" ".join([message, *faults]), "too-little-music")
        held_out = [recording for recording in recordings if is_held_out(recording.entry)]
        return cls(training, held_out, performers, corpus.sha256)

    @property
    def labels(self) -> Ints:
        places = {name: place for place, name in enumerate(self.performers)}
        return np.array([places[recording.entry.performer] for recording in self.training])

    @property
    def trio(self) -> NDArray[np.bool_]:
        return np.array([recording.entry.context == "trio" for recording in self.training])

    def folds(self, seed: int) -> Ints:
        return np.array(folds(self.training, FOLDS, seed))

    def validation(
        self,
        run: Run,
        hearer: Hearer,
        prepare: Callable[[Evidence], Any],
        *,
        seed: int,
        progress: tuple[float, float],
    ) -> Validation:
        """A sample of each training recording. Evidence is large, so only what `prepare` makes is kept."""
        rng, conditions, inputs = np.random.default_rng(seed), [], []
        for recording in run.counted(self.training, *progress, "Listening"):
            sample = Sample.of(recording.notes, hearer, rng)
            conditions.append(sample.conditions)
            inputs.append(prepare(sample.evidence))
        return Validation(self.labels, self.folds(seed), conditions, inputs, rng)

    def cleaned(self) -> Iterator[Performance]:
        """The training recordings after the whole of the paper's cleanup."""
        return (clean(recording.notes).performance for recording in self.training)

    def with_one_album(self) -> int:
        """How many performers have no second album, or group of recordings, to be tested on."""
        groups = Counter(name for name, _ in {(r.entry.performer, r.group) for r in self.training})
        return sum(count < 2 for count in groups.values())

    def limits(self) -> list[str]:
        """What the corpus itself keeps a model's figures from showing."""
        if not any(recording.entry.album for recording in self.training):
            return ["The corpus names no albums. If recordings share a session, new ones will score lower."]
        if alone := self.with_one_album():
            return [f"{alone} of the performers are known from one album, so may be missed on another."]
        return []

    def describe_performers(self) -> list[Performer]:
        described = []
        for name in self.performers:
            own = [recording for recording in self.training if recording.entry.performer == name]
            uris = Counter(recording.entry.uri for recording in own if recording.entry.uri)
            described.append(
                Performer(
                    name=name,
                    recordings=len(own),
                    albums=len({recording.entry.album for recording in own} - {""}),
                    minutes=round(sum(recording.notes.seconds for recording in own) / 60, 1),
                    contexts=Counter(recording.entry.context for recording in own if recording.entry.context),
                    uri=uris.most_common(1)[0][0] if uris else None,
                )
            )
        return described

    def takes(self) -> list[Take]:
        """One for each training recording. Albums that share a performance go by one name."""
        albums: dict[str, str] = {}
        for recording in sorted(self.training, key=lambda recording: recording.entry.album):
            albums.setdefault(recording.group, recording.entry.album or recording.group)
        by_album = self.with_one_album() < 0.8 * len(self.performers)  # or too few could be held out
        return [
            Take(r.recording, r.entry.performer, albums[r.group] if by_album else r.original, r.entry.context)
            for r in self.training
        ]

    def pack(self) -> PackedCorpus:
        """The training recordings, in every transcription."""
        return PackedCorpus.pack(
            (replace(take, coarse=on_grid(notes), second=version > 0), notes)
            for take, recording in zip(self.takes(), self.training, strict=True)
            for version, notes in enumerate((recording.notes, *recording.versions))
        )


def _by(asked: Sequence[str], recordings: Sequence[Labelled]) -> list[Labelled]:
    """The recordings of these performers, or all of them if none is named."""
    present, chosen = sorted({recording.entry.performer for recording in recordings}), set()
    for name in asked:
        if (place := find_performer(name, present)) is None:
            nearest = difflib.get_close_matches(name[:100], present, n=3, cutoff=0)
            raise InputError(
                f'The corpus has no performer "{name[:100]}" with enough music. '
                f"The nearest names in it are: {'; '.join(nearest) or 'none'}."
                + (
                    " Name each performer separately: a comma does not part two names." if "," in name else ""
                ),
                "unknown-performer",
            )
        chosen.add(present[place])
    return [recording for recording in recordings if not asked or recording.entry.performer in chosen]
