"""How well transcribed notes account for a sound. The transcriber finds notes in a guitar or a choir too."""

import numpy as np
from scipy import ndimage

from pianoprint.arrays import Floats, Ints
from pianoprint.audio.piano_cues import (
    BIN_HERTZ,
    BINS,
    FRAMES_A_SECOND,
    STEP,
    Spectrum,
    partial_hertz,
    peaks_of,
)
from pianoprint.performance.notes import Performance

_PARTIALS = np.arange(1, 13)
_DETUNINGS = np.arange(-0.6, 0.61, 0.1)  # semitones
_SPAN = 17  # steps over which the notes are judged together
_RINGING = 0.4  # seconds that a room or the pedal keeps a released note alive


def evidence_of(spectrum: Spectrum, notes: Performance) -> Floats:
    """Shape (steps, measures), for at least one note. Their times count from the spectrum's start.

    The measures are how many notes there are, how much of the partials' power they explain, and the shares of
    them that begin sharply, that fade, and that fit a stiff string better or worse than exact harmonics.
    """
    frames = len(spectrum.decibels)
    onset = np.clip(np.rint(notes.onset * FRAMES_A_SECOND).astype(np.int64), 0, frames - 1)

    def at(values: Floats, lag: int, hertz: Floats) -> Floats:
        return np.where(
            _bins(hertz) < BINS - 1, values[np.clip(onset + lag, 0, frames - 1)[:, None], _bins(hertz)], 0
        )

    def fit(detuning: float, stiffness: float) -> Floats:
        hertz = partial_hertz(notes.pitch[:, None] + detuning, _PARTIALS, stiffness)
        return np.asarray(np.maximum(at(spectrum.relief, 3, hertz), 0).mean(axis=1))

    def near(step: Ints, values: Floats) -> Floats:
        sums = np.bincount(step, values, frames // STEP)
        return np.asarray(ndimage.uniform_filter1d(sums, _SPAN)).clip(0)

    stiff, harmonic = (np.array([fit(detuning, b) for detuning in _DETUNINGS]) for b in (1, 0))
    hertz = partial_hertz(notes.pitch[:, None] + _DETUNINGS[stiff.sum(axis=1).argmax()], _PARTIALS, 1)
    before, struck, later = (
        at(spectrum.amplitude, lag, hertz[:, :4]).sum(axis=1) + 1e-3 for lag in (-3, 2, 8)
    )
    of_notes = [
        struck > 2 * before,
        later < struck,
        stiff.max(axis=0) > harmonic.max(axis=0) + 0.3,
        stiff.max(axis=0) < harmonic.max(axis=0) - 0.3,
    ]
    count = near(onset // STEP, np.ones(len(notes)))

    sounding = np.zeros((frames, BINS), np.bool_)
    ends = np.rint((notes.offset + _RINGING) * FRAMES_A_SECOND).astype(np.int64)
    for first, after, bins in zip(onset, ends, _bins(hertz), strict=True):
        sounding[max(first - 1, 0) : after, np.clip(bins[:, None] + (-1, 0, 1), 0, BINS - 1)] = True
    frame, place = peaks_of(spectrum)
    power = spectrum.amplitude[frame, place] ** 2
    explained = near(frame // STEP, power * sounding[frame, place]) + 0.01
    explained /= near(frame // STEP, power) + 0.02
    shares = [(near(onset // STEP, holds * 1.0) + 0.05) / (count + 0.1) for holds in of_notes]
    # Capped, so that a ballad is no less a piano than stride.
    return np.column_stack([np.minimum(count, 0.5), explained, *shares])


def _bins(hertz: Floats) -> Ints:
    return np.asarray(np.minimum(np.rint(hertz / BIN_HERTZ), BINS - 1), np.int64)
