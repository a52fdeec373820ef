"""How much of a performance a file has kept."""

import numpy as np

from pianoprint.performance.notes import Performance

ONSET_GRID = 0.1  # seconds: about a triplet eighth at 200 bpm, so a spread chord lands in one slot
CHORD_GAP = 0.036  # seconds: where timing is exact, a note that follows this soon belongs to the same chord
ON_THE_LINE = 0.004  # seconds: the rounding of a MIDI file with few ticks to the beat


def on_grid(performance: Performance) -> bool:
    """Whether the onsets were snapped to 100 ms, so that the file says nothing of fine timing.

    Gaps are tested rather than times, so that clips joined end to end still count.
    """
    gaps = np.diff(performance.onset)
    gaps = gaps[gaps > ON_THE_LINE]
    return not len(gaps) or bool(
        np.mean(np.abs(gaps - ONSET_GRID * np.rint(gaps / ONSET_GRID)) < ON_THE_LINE) > 0.9
    )
