"""Scorers turn notes into a score for each performer. There is one for each kind of model."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Sequence
from importlib import import_module
from typing import Any, ClassVar, Protocol

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.errors import InputError
from pianoprint.features.habits import Domain
from pianoprint.models.folder import ModelFolder
from pianoprint.performance.notes import Performance

# A NumPy or SciPy sparse array with a row for each passage. Rows add up: the sum of some rows is the evidence
# of those passages heard together, so any part of a recording can be scored without listening again.
Evidence = Any

KINDS = {
    "notes": "pianoprint.scorers.notes",
    "bag-of-features": "pianoprint.scorers.bag",
    "rolls": "pianoprint.scorers.rolls",
    "multi-input": "pianoprint.scorers.multi_input",
}


class Hearer(Protocol):
    @abstractmethod
    def listen(self, performance: Performance, bounds: Ints) -> Evidence:
        """Evidence for each passage, where passage `i` is the notes `bounds[i]:bounds[i + 1]`.

        The bounds rise strictly, from 0 to the number of notes.
        """


class Scorer(Hearer):
    resolution: ClassVar[float] = 1.0  # seconds: nothing shorter can be told apart
    has_domains: ClassVar[bool] = False

    @abstractmethod
    def score(self, evidence: Evidence) -> tuple[Floats, Floats]:
        """Scores (rows, performers) and cues (rows, 2).

        A higher score is likelier, on a scale that the calibration knows. The cues are how unlike the
        training corpus the music is, and the chance that it is a trio; a scorer that cannot tell gives zeros.
        """

    def listen_and_score(
        self, performance: Performance, bounds: Ints, blocks: Sequence[Any]
    ) -> tuple[Evidence, Floats, Floats]:
        """The evidence, and the scores and cues of the sums of passages that the rows of `blocks` choose."""
        evidence = self.listen(performance, bounds)
        scores, cues = zip(*(self.score(block @ evidence) for block in blocks), strict=True)
        return evidence, np.vstack(scores), np.vstack(cues)

    def domain_scores(self, evidence: Evidence, domains: Collection[Domain]) -> Floats:
        """Scores (rows, performers) with every other domain switched off. Only where it `has_domains`."""
        raise InputError(
            'This model has no separate domains. Use one of the kind "multi-input".', "bad-model"
        )


def load_scorer(folder: ModelFolder, *, threads: int) -> Scorer:
    """Import only the scorer that this model needs, so that a cold start stays short."""
    kind = folder.manifest.kind
    if kind not in KINDS:
        raise InputError(
            f'This release cannot run a model of kind "{kind}". Upgrade pianoprint.', "damaged-model"
        )
    load: Callable[[ModelFolder, int], Scorer] = import_module(KINDS[kind]).load
    return load(folder, threads)
