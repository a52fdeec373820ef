"""Where patterns and voicings occur, and the exact integer key that names each.

A key holds one byte for each note after the first: 128 plus its distance in semitones from the first. Bit 48
marks a voicing. Keys are stored in models, and are small enough to survive as JSON numbers.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pianoprint.arrays import Ints

FEWEST_NOTES = 3
MOST_NOTES = 7
VOICING_BIT = 1 << 8 * (MOST_NOTES - 1)
_ZERO = 128


@dataclass(frozen=True)
class Occurrences:
    """Patterns or voicings in order of time. Each array has shape (occurrences,).

    `note` indexes the performance at the occurrence's earliest note. `pitch` is the pitch that the intervals
    count from: a pattern's first, a voicing's lowest. `start` and `end` are seconds.
    """

    key: Ints
    start: NDArray[np.float64]
    end: NDArray[np.float64]
    note: Ints
    pitch: Ints

    def __len__(self) -> int:
        return len(self.key)

    def __getitem__(self, which: slice | NDArray[Any]) -> Self:
        return type(self)(
            self.key[which], self.start[which], self.end[which], self.note[which], self.pitch[which]
        )


def key_part(semitones: Ints, place: int | Ints) -> Ints:
    """What a note adds to a key when it is number `place`, the first note being 0 and adding nothing."""
    return (semitones + _ZERO) << (8 * place) >> 8


def key_of(semitones: Sequence[int], *, voicing: bool = False) -> int:
    """The key of a pattern or voicing, given as pitches or as `intervals` returns it."""
    parts = key_part(np.array(semitones) - semitones[0], np.arange(len(semitones)))
    return int(parts.sum()) + VOICING_BIT * voicing


def intervals(key: int | np.integer[Any]) -> tuple[int, ...]:
    """Semitones from the first or lowest note, which is the leading 0.

    >>> intervals(key_of([72, 71, 70, 69]))
    (0, -1, -2, -3)
    """
    digits = (int(key) % VOICING_BIT).to_bytes(MOST_NOTES - 1, "little")
    return (0, *(digit - _ZERO for digit in digits if digit))


def is_voicing(keys: ArrayLike) -> NDArray[np.bool_]:
    """Which keys name voicings. The others name melodic patterns, and sort before them."""
    return np.asarray(keys) >= VOICING_BIT


def key_digits(keys: Ints) -> tuple[Ints, NDArray[np.bool_]]:
    """`intervals` for many keys, padded with zeros, and which places hold a note. Shapes are (keys, 7)."""
    digits = (keys[:, None] << 8 | _ZERO) >> 8 * np.arange(MOST_NOTES) & 255
    return np.where(digits, digits - _ZERO, 0), digits > 0


def keys_of(distances: Ints, present: NDArray[np.bool_], voicing: NDArray[np.bool_]) -> Ints:
    """The inverse of `key_digits`."""
    parts = key_part(distances, np.arange(MOST_NOTES)) * present
    return np.asarray(parts.sum(axis=1) + VOICING_BIT * voicing)
