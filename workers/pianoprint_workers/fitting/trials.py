"""Trials: what a model made of recordings that it was not trained on, heard whole and in clips."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.hearing import Hearing
from pianoprint.models.calibration import FEWEST_NOTES
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence, Hearer

STRANGER = -1
PASSAGE_SECONDS = 10.0
CLIPS = (1, 3, 3, 6, 12)  # in passages: from ten seconds to two minutes, and the paper's 30 s twice


@dataclass(frozen=True)
class Sample:
    """Evidence and conditions for the whole of a recording, and then for some clips from it."""

    evidence: Evidence
    conditions: Floats

    @classmethod
    def of(cls, performance: Performance, hearer: Hearer, rng: np.random.Generator) -> Self:
        hearing = Hearing.of(performance, hearer, seconds=PASSAGE_SECONDS)
        spans, passages = [slice(0, len(hearing.notes))], len(hearing.notes)
        for length in CLIPS:
            first = int(rng.integers(max(1, passages - length)))
            if length < passages and hearing.notes[first : first + length].sum() >= FEWEST_NOTES:
                spans.append(slice(first, first + length))
        return cls(*hearing.together(spans))


@dataclass(frozen=True)
class Trials:
    """One row a trial."""

    scores: Floats  # (trials, performers); -inf for a performer whom that trial's model did not know
    conditions: Floats
    cues: Floats
    truth: Ints  # the performer's column, or STRANGER
    whole: NDArray[np.bool_]  # the whole recording, not a clip

    @classmethod
    def of(cls, conditions: Floats, scored: tuple[Floats, Floats], truth: int) -> Self:
        """`scored` is what a scorer gives for a sample's evidence."""
        rows = np.arange(len(conditions))
        return cls(scored[0], conditions, scored[1], np.full_like(rows, truth), rows == 0)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(part, field.name) for part in parts]) for field in fields(cls)))

    def __getitem__(self, which: NDArray[Any]) -> Self:
        return type(self)(*(getattr(self, field.name)[which] for field in fields(self)))

    @property
    def chosen(self) -> Ints:
        return np.asarray(self.scores.argmax(axis=1))

    @property
    def known(self) -> NDArray[np.bool_]:
        return np.asarray(self.truth != STRANGER)

    @property
    def right(self) -> NDArray[np.bool_]:
        return np.asarray(self.chosen == self.truth)
