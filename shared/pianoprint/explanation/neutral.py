"""A performance with the player's choices in one domain wiped out, and the rest kept as far as can be."""

from dataclasses import replace

import numpy as np

from pianoprint.features.habits import Domain
from pianoprint.features.melody import skyline
from pianoprint.features.slots import onset_slots
from pianoprint.performance.fidelity import ONSET_GRID, on_grid
from pianoprint.performance.notes import Performance
from pianoprint.performance.runs import run_starts

BLUR = 2  # semitones each way: it spoils every interval, and keeps the register and the broad contour
LOWEST, HIGHEST = 21, 108
OFF_GRID = 0.017  # seconds: even notes on the grid would pass for a coarse transcription


def neutralised(notes: Performance, domain: Domain) -> Performance:
    """The same for the same notes, every time."""
    if domain == "dynamics":
        return replace(notes, velocity=np.full_like(notes.velocity, round(float(notes.velocity.mean()))))
    begins = run_starts(onset_slots(notes))
    first, chord = np.flatnonzero(begins), np.cumsum(begins) - 1
    if domain == "rhythm":
        pace = max(1, round(notes.seconds / len(first) / ONSET_GRID)) * ONSET_GRID
        step = pace + OFF_GRID * (not on_grid(notes))
        changed = replace(notes, onset=chord * step, offset=(chord + 1) * step)
    else:
        top = np.zeros(len(notes), np.bool_)
        top[skyline(notes)] = True
        blurred = notes.pitch + np.random.default_rng(0).integers(-BLUR, BLUR + 1, len(notes))
        if domain == "melody":
            beneath = np.maximum.reduceat(np.where(top, 0, notes.pitch), first)[chord]
            pitch = np.where(top, np.maximum(blurred, beneath + 1), notes.pitch)
        else:
            pitch = np.where(top, notes.pitch, np.minimum(blurred, notes.pitch[top][chord] - 1))
        changed = replace(notes, pitch=pitch.clip(LOWEST, HIGHEST))
    return changed[np.lexsort((changed.pitch, changed.onset))]
