"""The melody, by the skyline method, and the short patterns in it."""

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.features.occurrences import FEWEST_NOTES, MOST_NOTES, Occurrences, key_part
from pianoprint.features.slots import onset_slots
from pianoprint.performance.cleanup import TOLERANCE
from pianoprint.performance.notes import Performance
from pianoprint.performance.runs import run_starts

WIDEST_PATTERN = 12  # semitones: a wider one has probably leapt between melody and accompaniment
LONGEST_REST = 2.0  # seconds: about a bar, so a longer rest parts two phrases


def skyline(performance: Performance) -> Ints:
    """The index of the highest note in each slot: `performance[skyline(performance)]` is the melody."""
    count = len(performance)
    slots = np.flatnonzero(run_starts(onset_slots(performance)))
    # One number ranks by pitch, then by earliness, and still tells which note won.
    rank = performance.pitch * count + np.arange(count)[::-1]
    return np.asarray(count - 1 - np.maximum.reduceat(rank, slots) % count)


def melodic_patterns(performance: Performance) -> Occurrences:
    """Every run of 3 to 7 melody notes that spans at most an octave and has no rest over 2 s."""
    notes = skyline(performance)
    melody = performance[notes]
    pitch, count = melody.pitch, len(melody)
    joined = melody.onset[1:] - melody.offset[:-1] <= LONGEST_REST + TOLERANCE

    # Row p, column i describes the pattern that runs from melody note i to note i + p.
    keys = np.zeros((MOST_NOTES, count), dtype=np.int64)
    valid = np.zeros((MOST_NOTES, count), dtype=np.bool_)
    valid[0] = True
    low = high = pitch
    for place in range(1, min(MOST_NOTES, count)):
        added = pitch[place:]
        low, high = np.minimum(low[:-1], added), np.maximum(high[:-1], added)
        valid[place, :-place] = (
            valid[place - 1, :-place] & joined[place - 1 :] & (high - low <= WIDEST_PATTERN)
        )
        keys[place, :-place] = keys[place - 1, :-place] + key_part(added - pitch[:-place], place)
    valid[: FEWEST_NOTES - 1] = False
    first, reach = np.nonzero(valid.T)
    return Occurrences(
        keys[reach, first], melody.onset[first], melody.offset[first + reach], notes[first], pitch[first]
    )
