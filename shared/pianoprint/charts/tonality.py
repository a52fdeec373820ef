"""The key from the chords alone. One set of weights judges each of the twelve tonics in turn."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.charts.changes import (
    DOMINANT,
    FAMILIES,
    HALF_DIMINISHED,
    MAJOR,
    MINOR,
    MINOR_SEVENTH,
    SUSPENDED,
    Changes,
)
from pianoprint.charts.chart import Key

KEYS = tuple(Key(tonic, minor) for minor in (False, True) for tonic in range(12))
# [pitch class, tonic, degree]: 1 where that degree of that tonic is the pitch class.
DEGREES = np.eye(12)[(np.arange(12)[:, None] + np.arange(12)) % 12].transpose(2, 0, 1)


def transposed_keys(scores: Floats, semitones: int) -> Floats:
    """Scores in the order of KEYS, as they would be for the chart that much higher."""
    return np.roll(scores.reshape(2, 12), semitones, axis=1).ravel()


def key_evidence(changes: Changes) -> Floats:
    """(cues, 12): which chords and notes stand on each pitch class, at the places that tell a key."""
    start, length, family, bars = changes.start, changes.length, changes.family, changes.bars
    order = np.arange(len(start))
    before = np.roll(family, 1)
    resolved = (changes.step == 5) & ((before == DOMINANT) | (before == SUSPENDED))
    prepared = np.roll((changes.step == 5) & ((before == MINOR_SEVENTH) | (before == HALF_DIMINISHED)), 1)
    restful = (family == MAJOR) | (family == MINOR) | ((family == MINOR_SEVENTH) & (length >= 1))
    strong = start % 2 == 0
    late = np.exp((start + length - bars) / 4)
    tonic_kind = (family == MAJOR) | (family == MINOR)
    sections = start[changes.opens > 0]

    def at(*times: float) -> Ints:
        return np.bincount(changes.sounding_at(np.array(times)), minlength=len(order))

    def first(chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return np.asarray(chosen & (chosen.cumsum() == 1))

    def last(chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
        return first(chosen[::-1])[::-1]

    opening = ((0, 2), (0, 4), (0, 8), (0, 16), (2, 3), (6, 7), (14, 15))
    closing = ((8, 0), (4, 0), (4, 2), (2, 1), (1, 0))
    places = np.array(
        [
            *(length, length**2, length * (start % 4 == 0), length * (start % 4 == 2)),
            *(order == 0, order == order[-1], at(bars - 4), at(bars - 2)),
            *(changes.overlap(a, b) for a, b in opening),
            *(changes.overlap(bars - a, bars - b) for a, b in closing),
            # Phrases begin every eight bars, and come to rest two bars before the next.
            *(at(*range(0, bars, 8)), at(*range(6, bars, 8)), at(*sections), at(*sections[1:] - 2)),
            *(
                resolved * length,
                resolved * prepared * strong,
                resolved * strong * late,
                resolved * tonic_kind,
            ),
            *(restful * length * late, first(restful), last(restful & strong), last(tonic_kind)),
            *(last(resolved), first(resolved & tonic_kind)),
        ],
        dtype=float,
    )
    places /= np.maximum(places.sum(axis=1, keepdims=True), 1e-9)
    chords = (places @ np.eye(FAMILIES * 12)[family * 12 + changes.root]).reshape(-1, FAMILIES, 12)
    minor = chords[:, MINOR] + chords[:, MINOR_SEVENTH]
    cues = np.sqrt(np.concatenate([*chords, minor, chords.sum(axis=1)]))
    return np.concatenate([cues, places @ changes.pitches])


def for_each_key(weights: Floats) -> Floats:
    """From (cues, 12 degrees, 2 modes) to (cues * 12 pitch classes, 24 keys)."""
    return np.asarray(np.einsum("cdm,ptd->cpmt", weights, DEGREES, optimize=True).reshape(-1, 24))


@dataclass(frozen=True)
class KeyFinder:
    weights: Floats  # (cues, 12 degrees, 2 modes)
    bias: Floats  # for each mode

    @cached_property
    def _matrix(self) -> Floats:
        return for_each_key(self.weights)

    def scores(self, changes: Changes) -> Floats:
        """Logits in the order of KEYS, with tonics counted from the first chord's root."""
        return key_evidence(changes).ravel() @ self._matrix + self.bias.repeat(12)
