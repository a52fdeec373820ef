"""Chord voicings: the pitches that begin in one slot, counted from the lowest."""

import numpy as np

from pianoprint.features.occurrences import FEWEST_NOTES, MOST_NOTES, VOICING_BIT, Occurrences, key_part
from pianoprint.features.slots import onset_slots
from pianoprint.performance.notes import Performance
from pianoprint.performance.runs import run_starts

WIDEST_REACH = 15  # semitones: one wider leap can lie between the hands, but two would need a third hand


def voicings(performance: Performance) -> Occurrences:
    """Every slot with 3 to 7 different pitches and at most one leap of over 15 semitones."""
    slot = onset_slots(performance)
    first_note = np.flatnonzero(run_starts(slot))
    placed = np.sort(slot << 7 | performance.pitch)
    placed = placed[run_starts(placed)]
    pitch = placed & 127
    lowest = run_starts(placed >> 7)
    starts, chord = np.flatnonzero(lowest), np.cumsum(lowest) - 1

    size = np.bincount(chord)
    leap = ~lowest[1:] & (pitch[1:] - pitch[:-1] > WIDEST_REACH)
    leaps = np.bincount(chord[1:][leap], minlength=len(starts))
    place = np.minimum(np.arange(len(pitch)) - starts[chord], MOST_NOTES - 1)
    key = np.add.reduceat(key_part(pitch - pitch[starts][chord], place), starts) + VOICING_BIT
    end = np.maximum.reduceat(performance.offset, first_note)
    found = Occurrences(key, performance.onset[first_note], end, first_note, pitch[starts])
    return found[np.flatnonzero((size >= FEWEST_NOTES) & (size <= MOST_NOTES) & (leaps < 2))]
