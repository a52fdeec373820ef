"""How much of a performance a file has kept."""

import numpy as np

from pianoprint.performance.notes import Performance

GRID = 0.1  # seconds
ON_THE_LINE = 0.004  # seconds: the rounding of a MIDI file with few ticks to the beat


def on_grid(performance: Performance) -> bool:
    """Whether the onsets were snapped to 100 ms, so that the file says nothing of fine timing.

    Gaps are tested rather than times, so that clips joined end to end still count.
    """
    gaps = np.diff(performance.onset)
    gaps = gaps[gaps > ON_THE_LINE]
    return not len(gaps) or bool(np.mean(np.abs(gaps - GRID * np.rint(gaps / GRID)) < ON_THE_LINE) > 0.9)
