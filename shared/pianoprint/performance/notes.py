"""A performance as arrays. Times are seconds, pitches and velocities are MIDI numbers."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pianoprint.arrays import Ints


@dataclass(frozen=True)
class Performance:
    """Notes in order of onset, then of pitch. Each array has shape (notes,)."""

    onset: NDArray[np.float64]
    offset: NDArray[np.float64]
    pitch: Ints
    velocity: Ints

    @classmethod
    def from_rows(cls, rows: ArrayLike) -> Self:
        """Build from (onset, offset, pitch, velocity) rows in any order.

        >>> Performance.from_rows([(1, 2, 64, 80), (0, 1, 60, 80)]).pitch.tolist()
        [60, 64]
        """
        table = np.asarray(rows, dtype=np.float64).reshape(-1, 4)
        order = np.lexsort((table[:, 2], table[:, 0]))
        onset, offset, pitch, velocity = (column[order] for column in table.T)
        return cls(onset, offset, pitch.astype(np.int64), velocity.astype(np.int64))

    def rows(self) -> NDArray[np.float64]:
        """The notes as an array of shape (notes, 4)."""
        return np.column_stack((self.onset, self.offset, self.pitch, self.velocity))

    def __len__(self) -> int:
        return len(self.onset)

    def __getitem__(self, which: slice | NDArray[Any]) -> Self:
        return type(self)(self.onset[which], self.offset[which], self.pitch[which], self.velocity[which])

    @property
    def seconds(self) -> float:
        """The time from the first onset to the last release."""
        return float(self.offset.max() - self.onset[0]) if len(self) else 0.0

    def between(self, start: float | None, end: float | None) -> Self:
        """The notes that begin at or after `start` and before `end`, at their own times."""
        first = 0 if start is None else np.searchsorted(self.onset, start)
        last = len(self) if end is None else np.searchsorted(self.onset, end)
        return self[first:last]
