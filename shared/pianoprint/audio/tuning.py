"""How far a recording is from A = 440 Hz, and playing it at the speed that brings it there."""

from collections.abc import Iterator

import av
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from pianoprint.arrays import Floats
from pianoprint.audio.formats import RATE

_WINDOW = 8192  # 0.19 s: a swung eighth, and long enough to part semitones from the tenor up
_MOST_WINDOWS = 300
# Hertz. Below are hum and notes too close to part; above, a piano's partials and its tuning both run sharp.
_LOWEST, _HIGHEST = 130, 1400
_SPREAD = 12  # cents within which partials count as agreeing
_FURTHEST = 65  # cents
_IN_TUNE = 5  # cents


def estimate_cents(samples: Floats, *, near: float | None = None) -> float:
    """Cents above A = 440 Hz, from -50 to 50.

    A quarter tone sharp sounds just like a quarter tone flat of the next key. So that one tape is not read in
    two keys, the answer may pass 50 a little to stay on the side of `near`.
    """
    cents, weights = _partials(samples)
    if not len(cents):
        return near or 0.0
    # The commonest tuning rather than the mean, which every fifth and seventh partial would pull flat.
    counts = np.bincount(np.rint(cents).astype(int) % 100, weights, 100)
    apart = _wrapped(np.arange(100.0)[:, None] - np.arange(100))
    best = float(_wrapped(np.argmax(np.exp(-2 * (apart / _SPREAD) ** 2) @ counts).astype(float)))
    if near is not None and abs(beside := near + float(_wrapped(np.float64(best - near)))) <= _FURTHEST:
        return beside
    return best


def retuned(samples: Floats, cents: float) -> tuple[Iterator[Floats], float]:
    """The sound brought down by `cents`, in blocks, and how many times longer it then lasts."""
    rate = RATE if abs(cents) < _IN_TUNE else round(RATE * 2 ** (-cents / 1200))
    return _as_if_at(rate, samples), RATE / rate


def _as_if_at(rate: int, samples: Floats) -> Iterator[Floats]:
    resampler = av.AudioResampler("flt", "mono", RATE)
    for start in range(0, len(samples), RATE):
        frame = av.AudioFrame.from_ndarray(
            samples[None, start : start + RATE].astype(np.float32), "flt", "mono"
        )
        frame.sample_rate = rate
        yield from (out.to_ndarray()[0] for out in resampler.resample(frame))
    yield from (out.to_ndarray()[0] for out in resampler.resample(None))


def _partials(samples: Floats) -> tuple[Floats, Floats]:
    """The spectrum's peaks, in cents from A, and their weights."""
    if len(samples) < _WINDOW:
        return np.zeros(0), np.zeros(0)
    hop = max(_WINDOW // 2, len(samples) // _MOST_WINDOWS)
    windows = sliding_window_view(samples, _WINDOW)[::hop] * np.hanning(_WINDOW).astype(np.float32)
    first, last = (hertz * _WINDOW // RATE for hertz in (_LOWEST, _HIGHEST))
    level = np.log(np.abs(np.fft.rfft(windows)[:, first - 1 : last + 1]) + 1e-9)
    below, here, above = level[:, :-2], level[:, 1:-1], level[:, 2:]
    peak = (here > below) & (here > above) & (here > here.max(axis=1, keepdims=True) - np.log(20))
    below, here, above = below[peak], here[peak], above[peak]
    place = first + np.nonzero(peak)[1] + (above - below) / (2 * ((here - below) + (here - above)))
    return 1200 * np.log2(place * RATE / _WINDOW / 440), np.exp(here / 2)


def _wrapped(cents: Floats | np.float64) -> Floats:
    return np.asarray((cents + 50) % 100 - 50)
