"""The passages that weigh most: those without which the model's own scores move furthest."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from pianoprint.arrays import Floats
from pianoprint.attribution.hearing import Hearing
from pianoprint.explanation.answer import Passage
from pianoprint.explanation.leads import Contest, Weigher
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence

SHORTEST = 4  # seconds: two bars or so
FEWEST_PIECES, MOST_PIECES, NOTES_A_PIECE = 24, 240, 300
ROWS = 24  # scored at a time
NAMED_SHARE, MOST_NAMED = 0.2, 5  # of the pieces, and of the passages that they join into
NEGLIGIBLE = 0.005  # log odds


@dataclass(frozen=True)
class Omissions:
    """A recording in equal pieces, with the logits of the whole and of the whole without each piece."""

    hearing: Hearing
    whole: Floats  # (performers,)
    without: Floats  # (pieces, performers)

    @classmethod
    def of(cls, notes: Performance, weigher: Weigher) -> Self:
        scorer = weigher.model.scorer
        pieces = min(max(len(notes) // NOTES_A_PIECE, FEWEST_PIECES), MOST_PIECES)
        seconds = scorer.resolution * math.ceil(max(SHORTEST, notes.seconds / pieces) / scorer.resolution)
        hearing = Hearing.of(notes, scorer, seconds=seconds)
        whole = weigher.logits(hearing.together()[0])
        if len(hearing.notes) < 2:
            return cls(hearing, whole[0], whole)
        return cls(hearing, whole[0], np.vstack([weigher.logits(rows) for rows in _rests(hearing.evidence)]))

    def weightiest(self, contest: Contest, *, against: bool = False) -> list[Passage]:
        """Neighbouring pieces are joined, and their weights added."""
        weights = contest.lead(self.whole) - contest.lead(self.without)
        force, hearing = -weights if against else weights, self.hearing
        best = np.argsort(-force, kind="stable")[: math.ceil(NAMED_SHARE * len(force))]
        best = np.sort(best[force[best] > NEGLIGIBLE])
        gaps = hearing.start[best[1:]] - hearing.end[best[:-1]] > 1e-6
        passages = [
            Passage(
                start=round(float(hearing.start[run[0]]), 3),
                end=round(float(hearing.end[run[-1]]), 3),
                notes=int(hearing.notes[run].sum()),
                weight=round(float(weights[run].sum()), 3),
            )
            for run in np.split(best, np.flatnonzero(gaps) + 1)
            if len(run)
        ]
        return sorted(passages, key=lambda passage: -abs(passage.weight))[:MOST_NAMED]


def _rests(evidence: Evidence) -> Iterator[Evidence]:
    """For each piece, the evidence of all the others, in blocks of rows."""
    whole = evidence.sum(axis=0)
    used = np.flatnonzero(whole).astype(np.int32)
    for first in range(0, evidence.shape[0], ROWS):
        block = evidence[first : first + ROWS]
        if not sparse.issparse(block):
            yield whole - block
            continue
        rest = whole[used] - block[:, used].toarray()
        starts = len(used) * np.arange(len(rest) + 1, dtype=np.int32)
        yield sparse.csr_array((rest.ravel(), np.tile(used, len(rest)), starts), shape=block.shape)
