"""From spectrograms to tokens: five convolutions, which leave one vector for eight frames and four bands.

Each is a matrix product on gathered patches, since ONNX Runtime's own 8-bit convolution needs calibrating.
"""

from concurrent.futures import Executor

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from onnx import TensorProto

from pianoprint.arrays import Singles
from pianoprint.audio.network.graphs import Graph, in_pieces
from pianoprint.audio.network.positions import positions
from pianoprint.audio.network.weights import Weights

BANDS = 229
GROUPS = 4  # of channels, each normalised as a whole


class Convolution:
    """A 3 x 3 convolution of a (time, bands, channels) image, after a gain, a shift and perhaps a GELU."""

    def __init__(
        self,
        weights: Weights,
        name: str,
        strides: tuple[int, int],
        *,
        exact: bool,
        gelu: bool = True,
        padding: tuple[tuple[int, int], ...] = ((1, 1), (1, 1)),
    ) -> None:
        kernel, bias = weights[f"backbone.{name}.weight"], weights[f"backbone.{name}.bias"]
        self._strides, self._padding, self._channels = strides, padding, len(bias)
        graph = Graph(exact=exact)
        x = graph.add(
            "Add", graph.add("Mul", graph.input("image"), graph.input("gain")), graph.input("shift")
        )
        x = graph.add("Flatten", x, axis=2)
        pixels = graph.gelu(x) if gelu else x
        matrix = kernel.transpose(2, 3, 1, 0).reshape(-1, len(bias))
        self._layer = graph.layer(
            graph.convolution(pixels, graph.input("patches", TensorProto.INT64), matrix, bias)
        )

    def __call__(
        self, image: Singles, gain: Singles, shift: Singles, cores: Executor
    ) -> tuple[Singles, Singles, Singles]:
        """The new image, and the mean and standard deviation of each channel's group."""
        height, width, _ = image.shape
        numbers = np.pad(np.arange(height * width).reshape(height, width), self._padding, constant_values=-1)
        patches = sliding_window_view(numbers, (3, 3))[:: self._strides[0], :: self._strides[1]]
        out = np.empty((*patches.shape[:2], self._channels), np.float32)

        def work(rows: slice) -> Singles:
            wanted = patches[rows].reshape(-1, 9)
            last = max(wanted.max(), 0) // width
            first = wanted.min(where=wanted >= 0, initial=last * width) // width
            wanted = np.maximum(wanted - first * width, -1)
            found = self._layer(image=image[first : last + 1], gain=gain, shift=shift, patches=wanted)
            out[rows] = found.reshape(-1, *out.shape[1:])
            return np.stack((found.sum(axis=0), np.einsum("pc,pc->c", found, found)))

        sums = np.sum(in_pieces(work, len(out), out.shape[1] // 2, cores), axis=0, dtype=np.float64)
        mean, square = sums.reshape(2, GROUPS, -1).sum(axis=2) / (out.size / GROUPS)
        moments = np.repeat([mean, np.sqrt(square - mean**2 + 1e-5)], self._channels // GROUPS, axis=1)
        return out, moments[0].astype(np.float32), moments[1].astype(np.float32)


class Convolutions:
    def __init__(self, weights: Weights, *, exact: bool) -> None:
        self._band_positions = positions(weights, "", np.arange(BANDS))
        self._input = Convolution(weights, "inputConv", (1, 1), exact=True, gelu=False)
        self._layers = [
            Convolution(weights, "downConv.1", (2, 1), exact=exact, gelu=False, padding=((5, 4), (3, 2))),
            Convolution(weights, "downConv.5", (2, 2), exact=exact),
            Convolution(weights, "downConv.9", (2, 2), exact=exact),
            Convolution(weights, "downConv.13", (1, 1), exact=exact),
        ]
        self._norms = [
            (weights[f"backbone.downConv.{index}.weight"], weights[f"backbone.downConv.{index}.bias"])
            for index in (2, 6, 10, 14)
        ]

    def __call__(self, mel: Singles, cores: Executor) -> Singles:
        """Shape (88, 58, 256), for `mel` of shape (691, 229, 6)."""
        gain, shift = np.ones(1, np.float32), self._band_positions
        image = self._input(mel, gain, np.zeros(1, np.float32), cores)[0]
        for layer, (weight, bias) in zip(self._layers, self._norms, strict=True):
            image, mean, deviation = layer(image, gain, shift, cores)
            gain = weight / deviation
            shift = bias - mean * gain
        return image * gain + shift
