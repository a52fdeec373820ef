"""The scale of each passage, and patterns and voicings measured in its steps instead of in semitones."""

from dataclasses import replace

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.features.occurrences import Occurrences, is_voicing, key_digits, keys_of
from pianoprint.performance.notes import Performance

SCALE_SECONDS = 4.0  # about two bars: long enough to sound a scale, and short enough to follow the changes
# Modes share their parent's notes, and so its steps.
SCALES = {
    "major": (0, 2, 4, 5, 7, 9, 11),
    "melodic minor": (0, 2, 3, 5, 7, 9, 11),
    "harmonic minor": (0, 2, 3, 5, 7, 8, 11),
    "diminished": (0, 2, 3, 5, 6, 8, 9, 11),
    "whole-tone": (0, 2, 4, 6, 8, 10),
}
# A row for each scale on each root, and a column for each MIDI pitch.
_MEMBERS = np.array(
    [np.isin((np.arange(128) - root) % 12, scale) for scale in SCALES.values() for root in range(12)]
)
_STEPS = _MEMBERS.cumsum(axis=1)  # a note outside the scale counts as the scale note below it
_PROFILES = (_MEMBERS[:, :12] - _MEMBERS[:, :12].mean(axis=1, keepdims=True)).T / _MEMBERS[:, :12].std(axis=1)


def in_scale_steps(found: Occurrences, performance: Performance) -> Occurrences:
    """The same occurrences, each keyed by steps of the scale in which it begins."""
    semitones, present = key_digits(found.key)
    pitch = found.pitch[:, None] + semitones
    steps = _STEPS[_scales(performance)[found.note, None], pitch]
    return replace(found, key=keys_of(steps - steps[:, :1], present, is_voicing(found.key)))


def _scales(performance: Performance) -> Ints:
    """For each note, the scale that correlates best with how long each pitch class sounds in its passage."""
    _, passage = np.unique((performance.onset - performance.onset[:1]) // SCALE_SECONDS, return_inverse=True)
    sounding = np.zeros((passage.max(initial=0) + 1, 12))
    np.add.at(sounding, (passage, performance.pitch % 12), performance.offset - performance.onset)
    # Rounded, so that scales which fit equally well are chosen alike on every machine.
    return np.asarray((sounding @ _PROFILES).round(6).argmax(axis=1)[passage])
