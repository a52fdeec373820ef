"""Removes the usual faults of automatic transcription, by the rules of Cheston and others."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel, ConfigDict, Field

from pianoprint.performance.notes import Performance

LOWEST_KEY = 21
HIGHEST_KEY = 108
SHORTEST_NOTE = 0.01  # seconds: one frame of the transcriber
SHORTEST_GAP = 0.01  # seconds: no key can rise and fall again this fast
LONGEST_NOTE = 5.0  # seconds: longer notes are mostly releases that the transcriber missed
# Transcribed times often sit exactly on a threshold, where rounding alone would decide the side.
TOLERANCE = 5e-5  # seconds


class Changes(BaseModel):
    """How many notes each rule changed, in the order in which the rules apply."""

    model_config = ConfigDict(frozen=True)

    out_of_range: int = Field(default=0, description="Removed: outside the piano's keys, 21 to 108.")
    too_short: int = Field(default=0, description="Removed: shorter than 10 ms.")
    merged: int = Field(
        default=0, description="Joined to a note of that pitch that ended under 10 ms before."
    )
    clamped: int = Field(default=0, description="Shortened to 5 s.")


@dataclass(frozen=True)
class Cleaned:
    """A performance after cleanup. It may have no notes left."""

    performance: Performance
    changes: Changes
    # Without the merge. A transcriber ends a pedalled note just as its key is struck again, so that rule also
    # swallows one real note in ten, and the file's tick resolution decides which.
    struck: Performance


def clean(performance: Performance) -> Cleaned:
    """Apply the four rules. Cleaning the result again changes nothing.

    >>> clean(Performance.from_rows([(0, 0.5, 60, 80), (0.505, 1, 60, 40)])).performance.rows().tolist()
    [[0.0, 1.0, 60.0, 80.0]]
    """
    playable = (performance.pitch >= LOWEST_KEY) & (performance.pitch <= HIGHEST_KEY)
    audible = playable & (performance.offset - performance.onset >= SHORTEST_NOTE - TOLERANCE)
    notes = performance if audible.all() else performance[audible]
    merged = _merge_false_triggers(notes)
    in_range = int(np.count_nonzero(playable))
    changes = Changes(
        out_of_range=len(performance) - in_range,
        too_short=in_range - len(notes),
        merged=len(notes) - len(merged),
        clamped=int(np.count_nonzero(_too_long(merged))),
    )
    return Cleaned(_clamp(merged), changes, _clamp(notes))


def _too_long(notes: Performance) -> NDArray[np.bool_]:
    return notes.offset - notes.onset > LONGEST_NOTE + TOLERANCE


def _clamp(notes: Performance) -> Performance:
    return replace(notes, offset=np.where(_too_long(notes), notes.onset + LONGEST_NOTE, notes.offset))


def _merge_false_triggers(notes: Performance) -> Performance:
    """Join each chain of touching or overlapping notes of one pitch. The first gives the velocity."""
    if not len(notes):
        return notes
    order = np.argsort(notes.pitch.astype(np.uint8), kind="stable")
    # Laying the pitches end to end on one time line lets a single running maximum serve them all.
    shift = notes.pitch[order] * (notes.seconds + 1)
    offset = notes.offset[order]
    sounding_until = np.maximum.accumulate(offset + shift)
    gap = (notes.onset[order] + shift)[1:] - sounding_until[:-1]
    heads = np.flatnonzero(np.concatenate(([True], gap >= SHORTEST_GAP - TOLERANCE)))
    if len(heads) == len(notes):
        return notes
    ends = np.full(len(notes), -np.inf)
    ends[order[heads]] = np.maximum.reduceat(offset, heads)
    return Performance(notes.onset, ends, notes.pitch, notes.velocity)[np.flatnonzero(ends > -np.inf)]
