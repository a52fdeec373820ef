"""From tokens to a track for each key: six layers of attention across pitch and across time."""

from concurrent.futures import Executor

import numpy as np

from pianoprint.audio.network.graphs import FUSED, Graph, Layer, in_pieces
from pianoprint.audio.network.positions import positions
from pianoprint.audio.network.weights import Floats, Weights

WIDTH = 256
HEADS = 8
LAYERS = 6
FRAMES_PER_STEP = 8
STEPS = 88
BANDS = 58
KEYS = np.arange(21, 109)
PEDALS = (-64, -67)  # their tracks are not decoded, but the keys attend to them


class Encoder:
    def __init__(self, weights: Weights, cores: Executor, *, exact: bool) -> None:
        # A row for each step, a column for each band, pedal and key. Row 0 and column 0 sum up the others.
        columns = [
            cores.submit(positions, weights, name, np.arange(STEPS + 1), tracks)
            for name, tracks in (("AttnTF", np.arange(BANDS + 1)), ("AttnTE", np.concatenate((PEDALS, KEYS))))
        ]
        self._layers = list(
            cores.map(
                lambda layer: [_block(weights, layer, axis, exact=exact) for axis in "FT"], range(LAYERS)
            )
        )
        self._positions = np.hstack([each.result() for each in columns])

    def __call__(self, heard: Floats, cores: Executor) -> Floats:
        """Shape (keys, STEPS, WIDTH), for `heard` of shape (STEPS, BANDS, WIDTH)."""
        tokens = self._positions.copy()
        tokens[1:, 1 : BANDS + 1] += heard
        when = which = slice(None)
        for layer, (across_pitch, across_time) in enumerate(self._layers, 1):
            if layer == LAYERS:  # only the keys will be read
                when, which = slice(1, None), slice(-len(KEYS), None)
            updated = tokens[when, which].copy()
            _update(across_pitch, updated, tokens[when], cores)
            _update(across_time, updated.swapaxes(0, 1), tokens[:, which].swapaxes(0, 1), cores)
            tokens = updated
        return tokens.swapaxes(0, 1)


def _update(block: Layer, tokens: Floats, memory: Floats, cores: Executor) -> None:
    def work(rows: slice) -> None:
        tokens[rows] = block(tokens=tokens[rows], memory=memory[rows])

    in_pieces(work, len(tokens), tokens.shape[1], cores)


def _block(weights: Weights, layer: int, axis: str, *, exact: bool) -> Layer:
    """Each row of `tokens` attends to that row of `memory`, and then passes a feed-forward layer."""
    graph = Graph(exact=exact)
    attend, feed = (f"backbone.encoderLayers.{layer}.{kind}Block{axis}" for kind in ("mha", "fnn"))

    def normalised(x: str) -> str:
        return graph.add("SimplifiedLayerNormalization", x, np.ones(WIDTH, np.float32), axis=-1, epsilon=1e-6)

    def added(x: str, update: str, block: str, name: str) -> str:
        scale, out = weights[f"{block}.scale"], f"{block}.module.{name}"
        update = graph.linear(update, weights[f"{out}.weight"].T * scale, weights[f"{out}.bias"] * scale)
        return graph.add("Add", x, update)

    tokens, memory = graph.input("tokens"), graph.input("memory")
    query, key, value = (
        graph.linear(x, weights[f"{attend}.module.{part}_proj_weight"])
        for part, x in (("q", normalised(tokens)), ("k", memory), ("v", memory))
    )
    found = graph.add("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=FUSED)
    x = added(tokens, found, attend, "out_proj")
    hidden = graph.linear(
        normalised(x), weights[f"{feed}.module.0.weight"].T, weights[f"{feed}.module.0.bias"]
    )
    return graph.layer(added(x, graph.gelu(hidden), feed, "3"))
