"""Finds copies of one performance: re-saved, transposed, shifted, clipped or transcribed again.

Short runs of melodic intervals are hashed and sorted, so only recordings that share several runs at one
time lag are ever compared. Those are then matched note by note. Two performances of one piece share
their runs too, but drift apart in time within a few bars.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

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

Ints = NDArray[np.int64]
Floats = NDArray[np.float64]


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
    found = (
        _compare(first, second, performances[first], performances[second], semitones, times, lags)
        for first, second, semitones, times, lags in _suspects(performances)
    )
    return [copy for copy in found if copy]


def connect(count: int, pairs: Sequence[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the lowest item that the pairs connect it to.

    >>> connect(4, [(3, 1), (2, 3)])
    [0, 1, 1, 1]
    """
    parent = list(range(count))

    def root(item: int) -> int:
        while parent[item] != item:
            parent[item] = parent[parent[item]]
            item = parent[item]
        return item

    for pair in pairs:
        low, high = sorted(map(root, pair))
        parent[high] = low
    return [root(item) for item in range(count)]


def _runs(notes: Performance) -> tuple[Ints, NDArray[np.float32], NDArray[np.int8]]:
    """Each run's key (its intervals, then its length in milliseconds), time and first pitch."""
    chords = np.flatnonzero(np.diff(notes.onset, prepend=-np.inf) > CHORD_GAP)
    count = max(len(chords) - RUN, 0)
    time = notes.onset[chords]
    top = np.maximum.reduceat(notes.pitch, chords) if len(chords) else notes.pitch
    key = np.zeros(count, np.int64)
    for step in range(RUN):
        key = key << 8 | (np.diff(top)[step : step + count] + 128)
    length = np.minimum((time[RUN:] - time[:count]) * 1000, 60_000).astype(np.int64)
    key = key << 16 | length
    # A loop would otherwise be all its own neighbours.
    key, first = np.unique(key, return_index=True)
    return key, time[first].astype(np.float32), top[first].astype(np.int8)


def _suspects(performances: Sequence[Performance]) -> Iterator[tuple[int, int, int, Floats, Floats]]:
    """Pairs, with their likeliest transposition and the times and lags of the runs that voted for it."""
    if len(performances) < 2:
        return
    keys, times, pitches = zip(*map(_runs, performances), strict=True)
    owner = np.repeat(np.arange(len(keys), dtype=np.int32), [len(key) for key in keys])
    order = np.argsort(key := np.concatenate(keys), kind="stable")
    key, owner, time, pitch = (
        key[order],
        owner[order],
        np.concatenate(times)[order],
        np.concatenate(pitches)[order],
    )
    del keys, times, pitches, order

    def votes(step: int) -> tuple[Ints, NDArray[np.float32], NDArray[np.float32]]:
        a = np.flatnonzero((key[step:] - key[:-step] <= RUN_SLACK) & (owner[step:] != owner[:-step]))
        a, b = np.where(owner[a] < owner[a + step], (a, a + step), (a + step, a))
        pair = owner[a].astype(np.int64) * len(performances) + owner[b]
        lag = time[b] - time[a]
        place = np.rint(lag / LAG_BIN).astype(np.int64) & 0xFFFF
        return (pair << 8 | (pitch[b].astype(np.int64) - pitch[a] + 128)) << 16 | place, time[a], lag

    ballot, when, lag = map(np.concatenate, zip(*map(votes, range(1, NEIGHBOURS + 1)), strict=True))
    order = np.argsort(ballot)
    ballot = ballot[order]
    starts = np.flatnonzero(np.diff(ballot, prepend=-1))
    counts = np.diff(starts, append=len(ballot))
    starts, counts = starts[counts >= FEWEST_VOTES], counts[counts >= FEWEST_VOTES]
    strongest = np.argsort(-counts, kind="stable")
    pairs, best = np.unique(ballot[starts[strongest]] >> 24, return_index=True)
    for pair, start, count in zip(pairs, starts[strongest[best]], counts[strongest[best]], strict=True):
        voters = order[start : start + count]
        first, second = divmod(int(pair), len(performances))
        yield (
            first,
            second,
            int(ballot[start] >> 16 & 0xFF) - 128,
            when[voters].astype(float),
            lag[voters].astype(float),
        )


def _compare(
    first: int, second: int, a: Performance, b: Performance, semitones: int, times: Floats, lags: Floats
) -> Copy | None:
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
    apart = 1e6  # seconds: lays the keys end to end on one line
    line = np.sort(np.concatenate((other_pitch * apart + other_onset, [-np.inf, np.inf])))
    wanted = pitch * apart + onset
    after = np.searchsorted(line, wanted)
    return np.asarray(np.minimum(line[after] - wanted, wanted - line[after - 1]))


def _best_share(matched: NDArray[np.bool_], stretch: int) -> float:
    total = np.concatenate(([0], np.cumsum(matched)))
    return float((total[stretch:] - total[:-stretch]).max() / stretch)
