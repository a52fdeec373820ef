"""Changes to one side of a performance, and which branches of a multi-input model each should move."""

import numpy as np
from synthetic import play

from pianoprint.features.slots import onset_slots
from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint.performance.notes import Performance


def new_velocities(notes, chance):
    return Performance(notes.onset, notes.offset, notes.pitch, chance.integers(20, 128, len(notes)))


def new_pitches(notes, chance):
    pitch = chance.integers(21, 109, len(notes))
    return Performance.from_rows(np.column_stack((notes.onset, notes.offset, pitch, notes.velocity)))


def new_timing(notes, chance):
    """Slots are counted from the first note, so that stays where it is, and stays first."""
    slot = onset_slots(notes)
    onset = notes.onset[0] + ONSET_GRID * slot + chance.uniform(np.where(slot, -0.045, 0), 0.045)
    onset[0] = notes.onset[0]
    offset = onset + notes.offset - notes.onset
    return Performance.from_rows(np.column_stack((onset, offset, notes.pitch, notes.velocity)))


CHANGES = {new_velocities: {"dynamics"}, new_pitches: {"melody", "harmony"}, new_timing: {"rhythm"}}


def moved(branches, change, *, seconds=70):
    """Dynamics may follow timing, which decides what counts as one chord."""
    notes = play(1, 99, seconds=seconds)
    before, after = branches(notes), branches(change(notes, np.random.default_rng(0)))
    domains = {domain for domain in before if not np.allclose(before[domain], after[domain], 1e-5, 1e-7)}
    return domains - {"dynamics"} if change is new_timing else domains
