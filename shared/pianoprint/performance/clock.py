"""Turns ticks into seconds."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.errors import InputError

DEFAULT_TEMPO = (
    500_000  # microseconds a beat: 120 bpm, which the standard assumes until a file says otherwise
)
_DROP_FRAME_RATE = 30_000 / 1001  # what a header means by 29


class Clock:
    """A file's tempo map. Tempo events may come from any track, in any order."""

    def __init__(self, division: int, ticks: Ints, tempos: Sequence[int]) -> None:
        smpte = division >= 0x8000
        if (division & 0xFF if smpte else division) == 0:
            raise InputError(
                f"The header's time division is 0 ticks per {'frame' if smpte else 'beat'}, "
                "so the notes have no times. Export the file again.",
                "bad-division",
            )
        if smpte:  # ticks divide film frames, and tempo events change nothing
            frames = 256 - (division >> 8)
            self._ticks = np.zeros(1, dtype=np.int64)
            self._microseconds = np.array([1e6])
            self._unit = 1e6 * (_DROP_FRAME_RATE if frames == 29 else frames) * (division & 0xFF)
        else:
            order = np.argsort(ticks, kind="stable")
            self._ticks = np.concatenate(([0], ticks[order]))
            self._microseconds = np.concatenate(([DEFAULT_TEMPO], np.array(tempos, dtype=np.float64)[order]))
            self._unit = 1e6 * division
        # Whole numbers until the one division in `seconds`, so that many tempo changes add no drift.
        spans = (self._ticks[1:] - self._ticks[:-1]) * self._microseconds[:-1]
        self._elapsed = np.concatenate(([0.0], np.cumsum(spans)))

    def seconds(self, ticks: Ints) -> NDArray[np.float64]:
        """The time of each tick."""
        tempo = np.searchsorted(self._ticks, ticks, side="right") - 1 if self._ticks[-1] else -1
        elapsed = self._elapsed[tempo] + (ticks - self._ticks[tempo]) * self._microseconds[tempo]
        return np.asarray(elapsed / self._unit)
