"""Dynamic time warping of a bass line to the notes of a take, in a beam, with a tempo on each path.

The search goes through the bass notes in order. Costs are in nats, against the chance that a key is merely
part of the realisation, so a path that follows the bass falls in cost and a path that has lost it rises.
"""

from collections import deque
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.cancellation import stop_if_cancelled
from pianoprint.continuo.assignment import TOGETHER
from pianoprint.continuo.take import BassLine
from pianoprint.performance.notes import Performance

REWARD = 3.0  # for the written key, lowest in its chord and on time
_MISSING = 2.5
_COVERED = 1.5  # another note starts below it
_OCTAVE = 3.0  # the first octave of displacement; each further one costs half of this
_OCTAVE_COVERED = 3.0
_LEAP = 9.0  # picking up anywhere later, after a cut, a false start or a muddle
_SKIPPED_REPEAT = 1.0

_RUBATO = 0.17  # the spread of the log of a duration around the tempo
_DRIFT = 0.06  # how far the log tempo moves from note to note
_UNKNOWN_TEMPO = 1.0
_JITTER = 0.08  # seconds added to both durations, since short ones are uneven
_TAILS = 1.6  # heavy, so that a pause costs about as much as two missing notes
_SOONEST = 0.015  # seconds from one bass note to the next

_BEAM = 32
_ROUTES, _PER_ROUTE = 12, 4  # paths kept for each way through the repeats, which cannot yet be compared
_NEXT, _AROUND = np.arange(3), np.arange(-4, 4)  # keys tried after a path's last, and around its forecast
_SUMMITS = 24
_LEAP_REACH = 128  # keys of the right name

# A beam is an array with a column for each path. NODE is where the path's last match lies in the trail.
_COST, _TIME, _BEAT, _TEMPO, _DOUBT, _NODE, _ROUTE = range(7)
Beam = NDArray[np.float64]


@dataclass(frozen=True)
class Path:
    played: Ints  # for each bass note, or -1
    cost: float


class Keys:
    """A take's notes by pitch class, with how much each looks like a bass note."""

    def __init__(self, performance: Performance) -> None:
        self.performance = performance
        onset, pitch = performance.onset, performance.pitch
        self.lowest = np.ones(len(onset), dtype=np.bool_)  # in its chord, but for octave doubling
        self.bottom = self.lowest.copy()  # and no lower note is held through it
        middle = (onset + np.minimum(performance.offset, onset + 0.4)) / 2
        for step in range(1, 13):
            rise = pitch[step:] - pitch[:-step]
            together = onset[step:] - onset[:-step] < TOGETHER
            self.lowest[step:] &= ~(together & (rise > 0) & (rise % 12 != 0))
            self.lowest[:-step] &= ~(together & (rise < 0) & (rise % 12 != 0))
            self.bottom[step:] &= ~((together | (performance.offset[:-step] > middle[step:])) & (rise > 0))
            self.bottom[:-step] &= ~(together & (rise < 0))
        self._named = [np.flatnonzero(pitch % 12 == name) for name in range(12)]
        self._known: dict[int, tuple[Ints, NDArray[np.float64], NDArray[np.float64]]] = {}

    def sounding(self, pitch: int) -> tuple[Ints, NDArray[np.float64], NDArray[np.float64]]:
        """The notes that could stand for this pitch, their onsets and their costs."""
        if pitch not in self._known:
            notes = self._named[pitch % 12]
            octaves = np.abs(self.performance.pitch[notes] - pitch) // 12
            moved = _OCTAVE * (octaves + 1) / 2 + _OCTAVE_COVERED * ~self.bottom[notes]
            cost = np.where(octaves == 0, _COVERED * ~self.lowest[notes], moved) - REWARD
            worth = cost < _MISSING
            self._known[pitch] = notes[worth], self.performance.onset[notes[worth]], cost[worth]
        return self._known[pitch]


class _Trail:
    """Every match that a path has made, each pointing to the one before."""

    def __init__(self) -> None:
        self._steps: list[tuple[int, int, Ints, Ints]] = []
        self._size = 0

    def add(self, row: int, notes: Ints, before: NDArray[np.float64]) -> Ints:
        self._steps.append((row, self._size, notes, before.astype(np.int64)))
        self._size += len(notes)
        return np.arange(self._size - len(notes), self._size)

    def back_from(self, node: int, rows: int) -> Ints:
        played = np.full(rows, -1)
        for row, first, notes, before in reversed(self._steps):
            if node >= first:
                played[row], node = notes[node - first], before[node - first]
        return played


def warp(bass: BassLine, keys: Keys, shift: int) -> Path:
    """The cheapest path found for the bass line `shift` semitones higher."""
    onset = keys.performance.onset
    tempo = np.log((onset[-1] - onset[0] + 0.1) / (bass.beat[-1] - bass.beat[0] + 0.1))
    # The best point reached so far, from which a path may leap when the others have lost their way.
    summit, summit_row = np.array([0, onset[0] - 1, 0, tempo, _UNKNOWN_TEMPO, -1, 0]), -1
    # Those before it too, since after a cut the summit may be a chance match that is already too late.
    origin, earlier = summit.copy(), deque[NDArray[np.float64]](maxlen=_SUMMITS)
    beam = np.empty((7, 0))
    trail = _Trail()
    waiting: dict[int, list[Beam]] = {}
    stops: dict[int, list[int]] = {}
    for start, stop in bass.repeats:
        stops.setdefault(start, []).append(stop)

    for row, (beat, pitch) in enumerate(zip(bass.beat.tolist(), bass.pitch.tolist(), strict=True)):
        stop_if_cancelled()
        if row in waiting:
            beam = np.hstack((beam, *waiting.pop(row)))
        for stop in stops.get(row, ()):
            skipping = beam.copy()
            skipping[_COST] += _SKIPPED_REPEAT
            skipping[_BEAT] += bass.beat[min(stop, len(bass) - 1)] - beat
            skipping[_ROUTE] += stop - row
            waiting.setdefault(stop, []).append(skipping)
        notes, times, costs = keys.sounding(pitch + shift)
        matched, chosen = _advance(beam, beat, times, costs)
        if row - summit_row > 1 or summit[_NODE] < 0:
            leaping, reached = _leaps(np.array([summit, origin, *earlier]).T, row, times, costs)
            matched, chosen = np.concatenate((matched, leaping), axis=1), np.concatenate((chosen, reached))
        matched[_TIME], matched[_BEAT] = times[chosen], beat
        matched[_NODE] = trail.add(row, notes[chosen], matched[_NODE])
        beam[_COST] += _MISSING
        beam = _pruned(np.concatenate((matched, beam), axis=1), by_route=bool(stops))
        if beam.size and beam[_COST, 0] < summit[_COST]:
            earlier.append(summit)
            summit, summit_row = beam[:, 0].copy(), row

    summit[_COST] += _LEAP  # a take that breaks off
    ends = np.hstack((beam, *waiting.get(len(bass), ()), summit[:, None]))
    best = ends[:, ends[_COST].argmin()]
    return Path(trail.back_from(int(best[_NODE]), len(bass)), float(best[_COST]))


def _advance(
    beam: Beam, beat: float, times: NDArray[np.float64], costs: NDArray[np.float64]
) -> tuple[Beam, Ints]:
    """The best path into each key that can sound this bass note, and the key's place in `times`."""
    if not len(times):
        return beam[:, :0].copy(), np.zeros(0, dtype=np.int64)
    expected = (beat - beam[_BEAT]) * np.exp(beam[_TEMPO])
    after = times.searchsorted(beam[_TIME] + _SOONEST)[:, None]
    around = np.maximum(times.searchsorted(beam[_TIME] + expected)[:, None] + _AROUND, after)
    key = np.minimum(np.concatenate((after + _NEXT, around), axis=1), len(times) - 1)
    elapsed = times[key] - beam[_TIME, :, None]
    error = np.log((np.maximum(elapsed, 0) + _JITTER) / (np.maximum(expected, 0) + _JITTER)[:, None])
    variance = beam[_DOUBT] + _RUBATO**2
    surprise = 1 + error**2 / (2 * variance[:, None])
    cost = beam[_COST, :, None] + costs[key] + _TAILS * np.log(surprise)
    cost[elapsed < _SOONEST] = np.inf

    order = cost.ravel().argsort(kind="stable")[: cost.size - np.count_nonzero(elapsed < _SOONEST)]
    place = (key + len(times) * beam[_ROUTE, :, None]).ravel()
    best = order[np.unique(place[order], return_index=True)[1]]
    parent, chosen = best // key.shape[1], key.ravel()[best]
    matched = beam[:, parent]
    matched[_COST] = cost.ravel()[best]
    # A Kalman step that heeds an outlier less, so that a pause does not become the tempo.
    gain = matched[_DOUBT] / variance[parent] / np.sqrt(surprise.ravel()[best])
    matched[_TEMPO] += gain * error.ravel()[best]
    matched[_DOUBT] = matched[_DOUBT] * (1 - gain) + _DRIFT**2
    return matched, chosen


def _leaps(
    summits: Beam, row: int, times: NDArray[np.float64], costs: NDArray[np.float64]
) -> tuple[Beam, Ints]:
    """Paths that pick up at this bass note: anywhere after the first summit, or straight after another."""
    source = np.concatenate((np.zeros(_LEAP_REACH - 1, dtype=np.int64), np.arange(summits.shape[1])))
    passed = np.maximum(_LEAP_REACH - 1 - np.arange(len(source)), 0)
    reached = times.searchsorted(summits[_TIME] + _SOONEST)[source] + passed
    within = reached < len(times)
    leaping, reached = summits[:, source[within]], reached[within]
    price = np.where(leaping[_NODE] < 0, min(_LEAP, _MISSING * row), _LEAP)
    leaping[_COST] += price + costs[reached] + np.log1p(passed[within])
    leaping[_DOUBT] += _RUBATO**2
    return leaping, reached


def _pruned(beam: Beam, *, by_route: bool) -> Beam:
    """The paths worth following, cheapest first."""
    order = beam[_COST].argsort(kind="stable")
    kept = np.arange(len(order)) < _BEAM
    # A dearer path that has used less of the take may be the right one after a cut.
    time = beam[_TIME, order]
    behind = np.flatnonzero(time[1:] < np.minimum.accumulate(time)[:-1]) + 1
    kept[behind[:_BEAM]] = True
    if by_route:
        routes = beam[_ROUTE, order]
        for route in list(dict.fromkeys(routes.tolist()))[:_ROUTES]:
            kept[np.flatnonzero(routes == route)[:_PER_ROUTE]] = True
    return beam[:, order[kept]]
