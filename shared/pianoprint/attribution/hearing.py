"""One pass of a model over a performance, from which any part of it can be judged."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.models.calibration import conditions
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence, Hearer, Scorer

SEGMENT_SECONDS = 30.0  # the paper's clip
PASSAGES_AT_ONCE = 32


@dataclass(frozen=True)
class Hearing:
    """Passages are equal spans of time from the first note. Those with no note are left out."""

    evidence: Evidence
    start: Floats
    end: Floats
    notes: Ints
    coarse: bool

    @classmethod
    def of(cls, performance: Performance, hearer: Hearer, *, seconds: float = SEGMENT_SECONDS) -> Self:
        bounds, start, end = passages(performance, seconds)
        return cls(hearer.listen(performance, bounds), start, end, np.diff(bounds), on_grid(performance))

    @classmethod
    def scored(cls, performance: Performance, scorer: Scorer) -> tuple[Self, Floats, Floats]:
        """A hearing, with the scores and cues of every passage alone and, in the last row, of the whole."""
        bounds, start, end = passages(performance)
        evidence, scores, cues = scorer.listen_and_score(performance, bounds, _each_and_all(len(start)))
        return cls(evidence, start, end, np.diff(bounds), on_grid(performance)), scores, cues

    def together(self, spans: Sequence[slice] = (slice(None),)) -> tuple[Evidence, Floats]:
        """The evidence and the conditions of each span of passages; by default, of the whole."""
        evidence = np.vstack([self.evidence[span].sum(axis=0) for span in spans])
        return evidence, conditions([self.notes[span].sum() for span in spans], self.coarse)


def passages(performance: Performance, seconds: float = SEGMENT_SECONDS) -> tuple[Ints, Floats, Floats]:
    """The bounds among the notes, and each passage's start and end in seconds."""
    first = performance.onset[0]
    place = ((performance.onset - first + 3e-4) // seconds).astype(np.int64)
    bounds = np.flatnonzero(np.diff(place, prepend=-1, append=-1))
    start = first + seconds * place[bounds[:-1]]
    return bounds, start, np.minimum(start + seconds, performance.offset.max())


def _each_and_all(count: int) -> list[Any]:
    """Matrices that pick each passage and then add up all, in blocks, to keep a long tape's memory low."""
    from scipy import sparse  # late: a cluster's gateway imports this module, and scores nothing

    chosen = np.tile(np.arange(count, dtype=np.int32), 2)
    starts = np.append(np.arange(count + 1), 2 * count).astype(np.int32)
    rows = sparse.csr_array((np.ones(2 * count, np.float32), chosen, starts))
    firsts = range(0, count + 1, PASSAGES_AT_ONCE)
    return [rows] if len(firsts) == 1 else [rows[i : i + PASSAGES_AT_ONCE] for i in firsts]
