"""Finds copies of one performance: re-saved, transposed, shifted, clipped or transcribed again.

Short runs of melodic intervals are hashed and sorted, so only recordings that share several runs at one
time lag are ever compared. Those are then matched note by note. Two performances of one piece share
their runs too, but drift apart in time within a few bars.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance

CHORD_GAP = 0.04  # seconds: notes closer than this are struck together, and the top one stands for them
RUN = 5  # intervals
NEIGHBOURS = 6  # runs that each is paired with, which keeps a much-played scale from costing n² pairs
RUN_SLACK = 110  # milliseconds by which a run's length may differ: one step of the coarse grid
LAG_BIN = 0.4  # seconds
FEWEST_VOTES = 5
TOLERANCE, GRID_TOLERANCE, RESAVED = 0.03, 0.06, 0.006  # seconds between a note and its copy
STRETCH = 200  # notes in a row that must agree, or all of a shorter clip
FEWEST_NOTES = 40
# The share of a stretch that must match. Two pianists can keep in step for a few bars, but not for long.
SHORT_AGREEMENT, AGREEMENT = 0.9, 0.6
MOST_DRIFT = 0.01  # between two transfers of one tape

Table = NDArray[np.void]
# A key holds a run's intervals, then its length in milliseconds. The owner is its performance's number.
RUNS = np.dtype([("key", "<i8"), ("time", "<f4"), ("pitch", "i1"), ("owner", "<i4")])
# A ballot holds a pair of performances, then the transposition and the lag between them.
VOTES = np.dtype([("ballot", "<i8"), ("time", "<f4"), ("lag", "<f4")])
LENGTH_BITS, CHOICE_BITS = 16, 24


class Suspect(NamedTuple):
    """A pair, with its likeliest transposition and the times and lags of the runs that voted for it."""

    first: int
    second: int
    semitones: int
    times: Floats
    lags: Floats


@dataclass(frozen=True)
class Copy:
    """Performance `second` holds the notes of `first`, `semitones` higher and `lag` seconds later."""

    first: int
    second: int
    semitones: int
    lag: float
    agreement: float  # the share of notes that match in the best stretch
    identical: bool  # the same notes throughout, at the same pitches, times and velocities


def find_copies(performances: Sequence[Performance]) -> list[Copy]:
    """Enough pairs to connect every set of copies, though not every pair within a large set."""
    if (count := len(performances)) < 2:
        return []
    votes = cast_votes(np.concatenate([runs_of(notes, n) for n, notes in enumerate(performances)]), count)
    found = (compare(s, performances[s.first], performances[s.second]) for s in suspects(votes, count))
    return [copy for copy in found if copy]


class Groups:
    """Numbered items that are joined pair by pair. A group goes by its lowest item."""

    def __init__(self, count: int) -> None:
        self._parent = list(range(count))

    def root(self, item: int) -> int:
        parent = self._parent
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    def join(self, one: int, other: int) -> None:
        low, high = sorted((self.root(one), self.root(other)))
        self._parent[high] = low


def connect(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the lowest item that the pairs connect it to.

    >>> connect(4, [(3, 1), (2, 3)])
    [0, 1, 1, 1]
    """
    groups = Groups(count)
    for pair in pairs:
        groups.join(*pair)
    return [groups.root(item) for item in range(count)]


def runs_of(notes: Performance, owner: int) -> Table:
    """The RUNS of one performance."""
    chords = np.flatnonzero(np.diff(notes.onset, prepend=-np.inf) > CHORD_GAP)
    count = max(len(chords) - RUN, 0)
    time = notes.onset[chords]
    top = np.maximum.reduceat(notes.pitch, chords) if len(chords) else notes.pitch
    key = np.zeros(count, np.int64)
    for step in range(RUN):
        key = key << 8 | (np.diff(top)[step : step + count] + 128)
    length = np.minimum((time[RUN:] - time[:count]) * 1000, 60_000).astype(np.int64)
    # A loop would otherwise be all its own neighbours.
    key, first = np.unique(key << LENGTH_BITS | length, return_index=True)
    runs = np.empty(len(key), RUNS)
    runs["key"], runs["time"], runs["pitch"], runs["owner"] = key, time[first], top[first], owner
    return runs


def cast_votes(runs: Table, count: int) -> Table:
    """The VOTES of runs whose owners are below `count`. Only runs with the same intervals meet."""
    order = np.argsort(runs["key"], kind="stable")
    key, time, pitch, owner = (runs[field][order] for field in ("key", "time", "pitch", "owner"))

    def cast(step: int) -> Table:
        a = np.flatnonzero((key[step:] - key[:-step] <= RUN_SLACK) & (owner[step:] != owner[:-step]))
        a, b = np.where(owner[a] < owner[a + step], (a, a + step), (a + step, a))
        pair = owner[a].astype(np.int64) * count + owner[b]
        votes = np.empty(len(a), VOTES)
        votes["time"], votes["lag"] = time[a], time[b] - time[a]
        place = np.rint(votes["lag"] / LAG_BIN).astype(np.int64) & 0xFFFF
        votes["ballot"] = (pair << 8 | (pitch[b].astype(np.int64) - pitch[a] + 128)) << 16 | place
        return votes

    return np.concatenate([cast(step) for step in range(1, NEIGHBOURS + 1)])


def suspects(votes: Table, count: int) -> Iterator[Suspect]:
    """The pairs that are worth comparing. `votes` must hold all of a pair's votes, or none."""
    order = np.argsort(votes["ballot"])
    ballot = votes["ballot"][order]
    starts = np.flatnonzero(np.diff(ballot, prepend=-1))
    sizes = np.diff(starts, append=len(ballot))
    starts, sizes = starts[sizes >= FEWEST_VOTES], sizes[sizes >= FEWEST_VOTES]
    strongest = np.argsort(-sizes, kind="stable")
    pairs, best = np.unique(ballot[starts[strongest]] >> CHOICE_BITS, return_index=True)
    for pair, start, size in zip(pairs, starts[strongest[best]], sizes[strongest[best]], strict=True):
        voters = votes[order[start : start + size]]
        first, second = divmod(int(pair), count)
        semitones = int(ballot[start] >> 16 & 0xFF) - 128
        yield Suspect(first, second, semitones, voters["time"].astype(float), voters["lag"].astype(float))


def compare(suspect: Suspect, a: Performance, b: Performance) -> Copy | None:
    """Match the suspect's first and second performance note by note."""
    first, second, semitones, times, lags = suspect
    stretch = min(len(a), len(b), STRETCH)
    if stretch < FEWEST_NOTES:
        return None
    tolerance = GRID_TOLERANCE if on_grid(a) != on_grid(b) else TOLERANCE
    lag, spread = float(np.median(lags)), times - times.mean()
    drift = np.clip(spread @ (lags - lags.mean()) / (spread @ spread + 1e-9), -MOST_DRIFT, MOST_DRIFT)
    agreement = 0.0
    for moved in (a.onset + lag, a.onset + lags.mean() + drift * (a.onset - times.mean())):
        # Both ways, or a thick texture would hold any tune.
        ways = (
            _distance(moved, a.pitch + semitones, b.onset, b.pitch),
            _distance(b.onset, b.pitch, moved, a.pitch + semitones),
        )
        one, other = (_best_share(distance <= tolerance, stretch) for distance in ways)
        agreement = max(agreement, (one + other) / 2)
    if agreement < np.interp(stretch, (FEWEST_NOTES, STRETCH), (SHORT_AGREEMENT, AGREEMENT)):
        return None
    identical = (
        len(a) == len(b)
        and bool((_distance(a.onset, a.pitch, b.onset, b.pitch) <= RESAVED).all())
        and np.array_equal(np.sort(a.velocity), np.sort(b.velocity))
    )
    return Copy(first, second, semitones, lag, agreement, identical)


def _distance(onset: Floats, pitch: Ints, other_onset: Floats, other_pitch: Ints) -> Floats:
    """Seconds from each note to the nearest of the others on the same key."""
    spacing = 1e6  # seconds: lays the keys end to end on one line
    line = np.sort(np.concatenate((other_pitch * spacing + other_onset, [-np.inf, np.inf])))
    wanted = pitch * spacing + onset
    after = np.searchsorted(line, wanted)
    return np.asarray(np.minimum(line[after] - wanted, wanted - line[after - 1]))


def _best_share(matched: NDArray[np.bool_], stretch: int) -> float:
    total = np.concatenate(([0], np.cumsum(matched)))
    return float((total[stretch:] - total[:-stretch]).max() / stretch)
