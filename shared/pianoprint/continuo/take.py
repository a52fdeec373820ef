"""A bass line, and a performance whose notes are assigned to it."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.attribution.answer import Input
from pianoprint.performance.notes import Performance


@dataclass(frozen=True)
class BassLine:
    """One note at each onset, in the order played: ties are joined, and repeats unfolded."""

    ids: tuple[str, ...]  # the score's own; a note that is played twice has the same id both times
    beat: NDArray[np.float64]  # quarter notes from the first bar's start
    length: NDArray[np.float64]  # quarter notes
    pitch: Ints
    bar: tuple[str, ...]  # as the score numbers it; empty strings for a MIDI score
    repeats: tuple[tuple[int, int], ...] = ()  # the (start, stop) of each run of notes that may be skipped

    def __len__(self) -> int:
        return len(self.ids)


@dataclass(frozen=True)
class Take:
    bass: BassLine
    performance: Performance  # at the pitch that it was played
    owner: Ints  # for each played note, the bass note that it belongs to
    played: Ints  # for each bass note, the played note that sounds it, or -1
    transposition: int = 0  # semitones from the score up to the performance
    warnings: tuple[str, ...] = ()
    surplus: bool = False  # much of what was played has no bass note of its own in the score
    input: Input | None = None  # of a take that was read by itself, and not as part of a corpus

    @property
    def onset(self) -> NDArray[np.float64]:
        """Seconds for each bass note, or NaN where it was not played."""
        return np.where(self.played >= 0, self.performance.onset[self.played], np.nan)
