"""What the network hears: six log-mel spectrograms, each taken through a taper of its own."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from pianoprint.arrays import Singles
from pianoprint.audio.network.weights import Weights

HOP = 1024  # samples from one frame to the next
FRAME = 4096
FLOOR = 1e-5  # the power that the logarithm maps to zero
FRAMES_AT_ONCE = 16  # their spectra stay in the processor's cache


class Spectrum:
    def __init__(self, weights: Weights) -> None:
        prefix = "framewiseFeatureExtractor.spectrogramExtractor"
        centre, width = (
            1 / (1 + np.exp(-weights[f"{prefix}.winGen.{name}"][:, None])) for name in ("center", "sigma")
        )
        bells = np.exp(-0.5 * ((np.arange(FRAME) / FRAME - centre) / (width / 2)) ** 2)
        bells[bells < 1e-12] = 0  # subnormal numbers are slow
        self._tapers = np.vstack((weights[f"{prefix}.win"], bells)).astype(np.float32)
        filters = weights["framewiseFeatureExtractor.freq2mels"]
        self._filters = filters[: np.flatnonzero(filters.any(axis=1))[-1] + 1] / FRAME

    def __call__(self, samples: Singles) -> Singles:
        """Shape (frames, 229, 6), with frame n centred on sample n * HOP. Loudness makes no difference."""
        padded = np.pad(samples, (FRAME // 2, FRAME // 2 + -len(samples) % HOP))
        frames = sliding_window_view((padded - samples.mean()) / (samples.std() + 1e-8), FRAME)[::HOP]
        bins, bands = self._filters.shape
        mel = np.empty((len(frames), bands, len(self._tapers)), np.float32)
        for start in range(0, len(frames), FRAMES_AT_ONCE):
            some = slice(start, start + FRAMES_AT_ONCE)
            spectra = fft.rfft(self._tapers * frames[some, None])[..., :bins]
            power = spectra.real**2 + spectra.imag**2
            mel[some] = (
                (power.reshape(-1, bins) @ self._filters).reshape(len(power), -1, bands).swapaxes(1, 2)
            )
        scaled: Singles = np.divide(np.log(mel / FLOOR + 1), -np.log(FLOOR), dtype=np.float32)
        return scaled
