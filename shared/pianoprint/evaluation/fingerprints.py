"""Marks by which a model knows its training recordings again. No music can be rebuilt from them.

A mark is a short hash of five melodic intervals, with the time at which they begin. A copy, a clip, a
transposition or another transcription shares many marks with its recording, all at one time lag. Another
performance of the tune shares some too, but drifts away within a few bars.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.corpus.duplicates import LENGTH_BITS, runs_of
from pianoprint.models.folder import Arrays
from pianoprint.performance.notes import Performance

KEPT = 8  # one run in this many, chosen by its hash so that every copy keeps the same ones
TICK = 0.02  # seconds
SLACK = 2  # ticks by which the lags of one copy's marks may differ
FEWEST_MARKS = 5
# Of the marks, and of the time, that the two have in common. Two pianists keep in step only for a few bars.
LEAST_SHARE, LEAST_SPREAD = 0.25, 0.5
COMMONEST = 200  # a mark that is stored more often is a scale or a trill, and tells nothing


def marks_of(notes: Performance) -> tuple[Ints, Ints]:
    """The hashes, and their times in ticks, in order of time."""
    runs = np.sort(runs_of(notes, 0), order="time")
    mixed = (runs["key"] >> LENGTH_BITS).astype(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0x9E3779B97F4A7C15)
    rest, hashes = np.divmod((mixed >> np.uint64(32)).astype(np.int64), 2**16)
    kept = rest % KEPT == 0
    return hashes[kept], np.rint(runs["time"][kept] / TICK).astype(np.int64)


@dataclass(frozen=True)
class Fingerprints:
    """The marks of many recordings, one recording after another."""

    hashes: Ints
    ticks: Ints
    counts: Ints  # of marks, for each recording

    @classmethod
    def of(cls, performances: Iterable[Performance]) -> Self:
        hashes, ticks = zip(*map(marks_of, performances), strict=True)
        return cls(np.concatenate(hashes), np.concatenate(ticks), np.array([len(each) for each in hashes]))

    def arrays(self) -> dict[str, NDArray[Any]]:
        return {
            "hashes": self.hashes.astype(np.uint16),
            "steps": np.diff(self.ticks, prepend=0).astype(np.int32),  # which compress far better than times
            "counts": self.counts.astype(np.int32),
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        hashes, steps, counts = (arrays[name].astype(np.int64) for name in ("hashes", "steps", "counts"))
        if not hashes.shape == steps.shape == (counts.sum(),) or (counts < 0).any():
            raise ValueError("its fingerprints do not fit together")
        return cls(hashes, steps.cumsum(), counts)

    def only(self, chosen: NDArray[np.bool_]) -> Self:
        """With the chosen recordings alone."""
        marks = np.repeat(chosen, self.counts)
        return type(self)(self.hashes[marks], self.ticks[marks], self.counts[chosen])

    def holds(self, notes: Performance) -> bool:
        """Whether these notes have a stretch in common with one of the recordings."""
        hashes, ticks = marks_of(notes)
        asked, stored = self._pairs(hashes)
        ends = self.counts.cumsum()
        owners, lags = np.searchsorted(ends, stored, "right"), self.ticks[stored] - ticks[asked]
        line = owners * 2**32 + lags  # lays the recordings end to end
        order = np.argsort(line)
        votes = np.searchsorted(line[order], line[order] + SLACK, "right") - np.arange(len(line))
        for first in np.flatnonzero(votes >= FEWEST_MARKS):
            owner, lag = owners[order[first]], lags[order[first]]
            own = self.ticks[ends[owner] - self.counts[owner] : ends[owner]] - lag
            agreeing = np.unique(asked[order[first : first + votes[first]]])
            shared = ticks[(ticks >= own[0] - SLACK) & (ticks <= own[-1])]
            if (
                len(set(hashes[agreeing])) >= FEWEST_MARKS
                and len(agreeing) >= LEAST_SHARE * len(shared)
                and np.ptp(ticks[agreeing]) >= LEAST_SPREAD * np.ptp(shared)
            ):
                return True
        # Too few marks for a vote, as in a very short recording: they must be one recording's, all of them.
        return len(hashes) > 1 and any(
            np.array_equal(self.hashes[end - len(hashes) : end], hashes)
            and np.ptp(self.ticks[end - len(hashes) : end] - ticks) <= 1
            for end in ends[self.counts == len(hashes)]
        )

    def _pairs(self, hashes: Ints) -> tuple[Ints, Ints]:
        """The places, among these hashes and among the stored ones, of each pair that is equal."""
        order, ordered = self._by_hash
        first = np.searchsorted(ordered, hashes)
        found = np.searchsorted(ordered, hashes, "right") - first
        found[found > COMMONEST] = 0
        asked = np.repeat(np.arange(len(hashes)), found)
        return asked, order[first[asked] + np.arange(len(asked)) - (found.cumsum() - found)[asked]]

    @cached_property
    def _by_hash(self) -> tuple[Ints, Ints]:
        order = np.argsort(self.hashes)
        return order, self.hashes[order]
