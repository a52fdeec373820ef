"""From spectrograms to a track for each key: convolutions, then attention across pitch and time."""

from concurrent.futures import Executor

import numpy as np
import onnxruntime
from scipy.special import erf

from pianoprint.audio.network import graphs
from pianoprint.audio.network.weights import Floats, Weights

KEYS = np.arange(21, 109)
PEDALS = (-64, -67)  # their tracks are not decoded, but the keys attend to them
LAYERS = 6
FRAMES_PER_STEP = 8
TOKENS_AT_ONCE = (
    600  # on a CPU: they stay in its cache, and each lot is rounded to 8 bits on a scale of its own
)
CUDA = "CUDAExecutionProvider"


class Encoder:
    def __init__(self, weights: Weights, most_frames: int, *, eight_bit: bool = True) -> None:
        self._on_cuda = _cuda_works()
        eight_bit = eight_bit and not self._on_cuda
        band_positions = _positions(weights, "", np.arange(229))
        self._convolutions = _session(
            graphs.convolutions(weights, band_positions, eight_bit=eight_bit), self._on_cuda
        )
        self._layers = [
            [
                _session(graphs.attention_block(weights, layer, axis, eight_bit=eight_bit), self._on_cuda)
                for axis in "FT"
            ]
            for layer in range(LAYERS)
        ]
        steps = np.arange(most_frames // FRAMES_PER_STEP + 3)
        bands, tracks = np.arange(59), np.concatenate((PEDALS, KEYS))
        self._positions = np.hstack(
            (_positions(weights, "AttnTF", steps, bands), _positions(weights, "AttnTE", steps, tracks))
        )

    def __call__(self, mel: Floats, cores: Executor) -> Floats:
        """Shape (keys, steps, WIDTH), for `mel` of shape (6, frames, 229)."""
        heard = cores.submit(self._convolutions.run, None, {"mel": mel[None]}).result()[0][0]
        steps, bands, _ = heard.shape
        tokens = self._positions[: steps + 1].copy()
        tokens[1:, 1 : bands + 1] += heard  # the first step and the first band sum up the others
        for layer, (across_pitch, across_time) in enumerate(self._layers, 1):
            # Of the last layer, only the keys' own steps are read.
            when, which = (
                (slice(1, None), slice(-len(KEYS), None)) if layer == LAYERS else (slice(None), slice(None))
            )
            updated = np.empty_like(tokens[when, which])
            self._attend(across_pitch, tokens[when, which], tokens[when], updated, cores)
            tracks = updated.swapaxes(0, 1)
            self._attend(across_time, tracks, tokens[:, which].swapaxes(0, 1), tracks, cores)
            tokens = updated
        return tokens.swapaxes(0, 1)

    def _attend(
        self,
        block: onnxruntime.InferenceSession,
        tokens: Floats,
        memory: Floats,
        out: Floats,
        cores: Executor,
    ) -> None:
        rows = len(tokens) if self._on_cuda else max(TOKENS_AT_ONCE // memory.shape[1], 1)

        def run(start: int) -> None:
            some = slice(start, start + rows)
            inputs = {
                "tokens": np.ascontiguousarray(tokens[some]),
                "memory": np.ascontiguousarray(memory[some]),
            }
            out[some] = block.run(None, inputs)[0]

        list(cores.map(run, range(0, len(tokens), rows)))


def perceptron(weights: Weights, name: str, x: Floats) -> Floats:
    """The two linear layers called `name`, with a GELU between them."""
    hidden = x @ weights[f"{name}.0.weight"].T + weights[f"{name}.0.bias"]
    hidden *= 0.5 + 0.5 * erf(hidden * 0.5**0.5)
    out: Floats = hidden @ weights[f"{name}.3.weight"].T + weights[f"{name}.3.bias"]
    return out


def _positions(weights: Weights, name: str, *axes: np.ndarray) -> Floats:
    """The learnt vector of each point of a grid."""
    prefix = f"backbone.posEmbedBuilder{name}"
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).astype(np.float32)
    phase = grid.reshape(-1, len(axes)) @ weights[f"{prefix}.proj.weight"].T + weights[f"{prefix}.proj.bias"]
    waves = np.cos(phase) * (2 / phase.shape[1]) ** 0.5
    return perceptron(weights, f"{prefix}.mlp", waves).reshape(*grid.shape[:-1], -1)


def _cuda_works() -> bool:
    """A CUDA build of ONNX Runtime that finds no card falls back to the CPU, where 8 bits are faster."""
    if CUDA not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()  # finds CUDA and cuDNN where pip put them
    graph = graphs.Graph(eight_bit=False)
    return CUDA in _session(graph.finish({"x": [1]}, graph.add("Neg", "x")), on_cuda=True).get_providers()


def _session(graph: bytes, on_cuda: bool) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # the caller shares the work out among the cores
    options.enable_cpu_mem_arena = False  # each session would keep the most that it ever needed
    options.enable_mem_pattern = False
    return onnxruntime.InferenceSession(graph, options, providers=[CUDA] * on_cuda + ["CPUExecutionProvider"])
