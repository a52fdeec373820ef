"""What can be measured of a sound that tells a struck string from a voice, a bow, a reed or a crowd.

Nothing here depends on the level or the tuning, or on anything above 4 kHz, which a worn tape has lost.
"""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft, ndimage, sparse

from pianoprint.arrays import Floats, Ints, Singles

RATE = 11025  # a quarter of the rate at which audio arrives
WINDOW, HOP = 1024, 256
FRAMES_A_SECOND = RATE / HOP
BIN_HERTZ = RATE / WINDOW
BINS = 372  # up to 4 kHz
STEP = 20  # frames: the cues are averaged over steps of this length, and each step is judged
STEP_SECONDS = STEP / FRAMES_A_SECOND
APART = WINDOW // HOP  # frames this far apart share no sample
RANGE_DECIBELS = 60  # what lies further below the loudest partial nearby is ignored
BANDS = (5, 26, 70, 160, 350)  # bins: 54, 280, 750, 1720 and 3770 Hz
STIFFNESSES = (0.0, 0.3, 0.7, 1.2, 2.2)  # as multiples of a usual piano's
COMB_PITCHES = np.arange(50, 80, 0.1)
# By NumPy, since importing scipy.signal would add half a second to every command.
_HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)
_LOW_PASS = (np.sinc(0.22 * np.arange(-20, 21)) * np.hamming(41)).astype(np.float32)


@dataclass(frozen=True)
class Spectrum:
    """Each array has shape (frames, BINS). Frame i is centred on i / FRAMES_A_SECOND."""

    amplitude: Singles  # the loudest partial within two seconds has 1
    decibels: Singles
    relief: Singles  # decibels above the neighbouring frequencies: the partials, whatever the tone controls


def decimated(samples: Floats) -> Singles:
    """From 44,100 samples a second to RATE."""
    around = sliding_window_view(np.pad(np.asarray(samples, np.float32), (20, 21)), len(_LOW_PASS))
    return np.asarray(np.einsum("st,t->s", around[:-1:4], _LOW_PASS / _LOW_PASS.sum()))


def spectrum_of(samples: Singles) -> Spectrum:
    """Of samples at RATE, padded to a whole number of steps."""
    frames = max(1, -(-len(samples) // (HOP * STEP))) * STEP
    padded = np.pad(samples, (WINDOW // 2, frames * HOP - len(samples) + WINDOW // 2))
    amplitude = np.abs(fft.rfft(sliding_window_view(padded, WINDOW)[::HOP][:frames] * _HANN)[:, :BINS])
    amplitude[:, :3] = 0  # an offset or a rumble must not set the level
    loudest = ndimage.maximum_filter1d(amplitude.max(axis=1), round(4 * FRAMES_A_SECOND))
    amplitude /= np.maximum(ndimage.uniform_filter1d(loudest, round(2 * FRAMES_A_SECOND)), 1e-6)[:, None]
    decibels = 20 * np.log10(amplitude + np.float32(10 ** (-RANGE_DECIBELS / 20)))
    return Spectrum(amplitude, decibels, decibels - ndimage.uniform_filter1d(decibels, 21, axis=1))


def cues_of(spectrum: Spectrum) -> Singles:
    """Shape (steps, cues)."""
    parts = (_texture(spectrum), _envelopes(spectrum), _partials(spectrum), _stiffness(spectrum))
    return np.concatenate(parts, axis=1, dtype=np.float32)


def peaks_of(spectrum: Spectrum) -> tuple[Ints, Ints]:
    """The frame and the bin of each partial that stands out."""
    decibels, inner = spectrum.decibels, spectrum.decibels[:, 1:-1]
    peaks = (inner > decibels[:, :-2]) & (inner >= decibels[:, 2:]) & (spectrum.relief[:, 1:-1] > 7)
    peaks[:, :12] = False  # a bin there is wider than a semitone
    frame, place = np.nonzero(peaks)
    return frame, place + 1


def partial_hertz(pitch: Floats, number: Ints, stiffness: float) -> Singles:
    """A piano's strings are stiff, so their partials lie sharp of the harmonics, the more so in the treble.

    The curve is that of Rigaud, David and Daudet, "A parametric model of piano tuning" (2011).
    """
    inharmonicity = stiffness * np.exp(0.0926 * pitch - 13.64)
    stretch = np.sqrt((1 + inharmonicity * number**2) / (1 + inharmonicity))
    return np.asarray(440 * 2 ** ((pitch - 69) / 12) * number * stretch, dtype=np.float32)


def _later(values: Singles, frames: int) -> Singles:
    return values[np.clip(np.arange(len(values)) + frames, 0, len(values) - 1)]


def _by_band(values: Singles) -> Singles:
    return np.stack([values[:, low:high].mean(axis=1) for low, high in pairwise(BANDS)], axis=1)


def _by_step(values: Singles) -> Singles:
    return np.asarray(values.reshape(len(values) // STEP, STEP, -1).mean(axis=1))


def _texture(spectrum: Spectrum) -> Singles:
    """How far partials stand out in each band, and for how long they stay where they are."""
    relief = spectrum.relief
    power = _by_band(relief**2) + 1
    lasting = [
        _by_band(relief * _later(relief, lag)) / np.sqrt(power * _later(power, lag))
        for lag in (APART, 2 * APART, 5 * APART)
    ]
    return _by_step(np.concatenate([np.sqrt(power), *lasting], axis=1))


def _envelopes(spectrum: Spectrum) -> Singles:
    """Each band's level, and how it moves: a piano jumps and sinks, talk swings, and hiss stays."""
    level = 10 * np.log10(_by_band(spectrum.amplitude**2) + np.float32(10 ** (-RANGE_DECIBELS / 10)))
    change = np.clip(_later(level, 2) - level, -15, 15)
    moves = [np.maximum(change - 3, 0), np.maximum(-change - 3, 0), np.abs(change) ** 0.5, change < 0]
    swing = level.reshape(-1, STEP, level.shape[1]).std(axis=1)
    return np.concatenate([_by_step(np.concatenate([level, *moves], axis=1)), np.sqrt(swing)], axis=1)


def _partials(spectrum: Spectrum) -> Singles:
    """What the strong partials do next: how they grow or fade, and whether they keep their pitch."""
    decibels, steps = spectrum.decibels, len(spectrum.decibels) // STEP
    frame, place = peaks_of(spectrum)
    weight = spectrum.amplitude[frame, place] ** 0.7
    step = frame // STEP
    total = np.bincount(step, weight, steps)

    def level(lag: int, bins: Ints = place) -> Singles:
        return decibels[np.clip(frame + lag, 0, len(decibels) - 1), np.minimum(bins, BINS - 1)]

    def exact_bin(lag: int) -> Floats:
        below, at, above = level(lag, place - 1), level(lag), level(lag, place + 1)
        return np.asarray(
            place + np.clip((above - below) / np.maximum(4 * at - 2 * (below + above), 1), -2, 2)
        )

    def shares(values: Floats, *edges: float) -> Floats:
        kinds = len(edges) + 1
        sums = np.bincount(step * kinds + np.searchsorted(edges, values), weight, steps * kinds)
        return np.asarray(sums.reshape(steps, kinds) / (total[:, None] + 0.5))

    now, exact = level(0), exact_bin(0)
    next_change = level(2) - now
    cents = 1731 * np.abs(exact_bin(2) - exact) / exact
    is_new = now - level(-APART) > 10
    turn = 24 * np.pi * np.log2(exact)  # once round for each semitone
    in_tune = np.hypot(*(np.bincount(step, weight * part(turn), steps) for part in (np.cos, np.sin)))
    overtones = [level(0, np.rint(exact * number).astype(np.int64)) - now for number in (2, 3, 4)]
    return np.column_stack(
        [
            np.log1p(total),
            np.log1p(np.bincount(step, minlength=steps)),
            in_tune / (total + 0.5),
            shares(next_change, -8, -3, -1, -0.25, 0.25, 1, 3, 8),
            shares(level(2 * APART) - now, -20, -10, -4, -1, 1, 4),
            shares(now - level(-APART), -6, -2, 0, 2, 6, 15),
            shares(np.where(is_new, level(APART + 1) - level(2), 99), -10, -4, -1, 1, 4, 98)[:, :-1],
            shares(np.where(np.abs(next_change) < 4, cents, -1), 0, 0.5, 1.5, 4, 10, 25)[:, 1:],
            shares(exact * BIN_HERTZ, 250, 500, 1000, 2000),
            *(shares(overtone, -35, -22, -10) for overtone in overtones),
        ]
    ).astype(np.float32)


@cache
def _combs() -> sparse.csr_array:
    """One row for each stiffness and pitch, which sums a spectrum at that string's partials."""
    numbers = np.arange(1, 15)
    rows = []
    for stiffness in STIFFNESSES:
        places = partial_hertz(COMB_PITCHES[:, None], numbers, stiffness) / BIN_HERTZ
        heard = partial_hertz(COMB_PITCHES[:, None], numbers, 1) < 3700
        teeth = np.maximum(1 - np.abs(places[..., None] - np.arange(BINS)), 0) * heard[..., None]
        rows.append(teeth.sum(axis=1) / np.sqrt(heard.sum(axis=1, keepdims=True)))
    return sparse.csr_array(np.concatenate(rows).astype(np.float32))


def _stiffness(spectrum: Spectrum) -> Singles:
    """Whether the best-fitting string is stiff. Voices, winds and bowed strings are exactly harmonic."""
    relief = np.maximum(spectrum.relief[::2], 0)
    fresh = np.minimum(relief, np.maximum(spectrum.decibels - _later(spectrum.decibels, -APART), 0)[::2])
    columns = []
    for partials in (relief, fresh):
        fits = (_combs() @ partials.T).reshape(len(STIFFNESSES), len(COMB_PITCHES), -1).max(axis=1).T
        gain = fits[:, 1:] - fits[:, :1]
        best = fits.max(axis=1, keepdims=True)
        columns += [best, gain, np.maximum(gain[:, 1:].max(axis=1, keepdims=True) - 2, 0)]
    return _by_step(np.repeat(np.concatenate(columns, axis=1), 2, axis=0))
