"""From tokens to a track for each key: six layers of attention across pitch and across time."""

from concurrent.futures import Executor

import numpy as np

from pianoprint.arrays import Ints, Singles
from pianoprint.audio.network.graphs import FUSED, Graph, Layer, in_pieces
from pianoprint.audio.network.key_filter import KeyFilter
from pianoprint.audio.network.positions import positions
from pianoprint.audio.network.weights import Weights
from pianoprint.performance.cleanup import HIGHEST_KEY, LOWEST_KEY

WIDTH = 256
HEADS = 8
LAYERS = 6
FRAMES_PER_STEP = 8
STEPS = 88
BANDS = 58
KEYS = np.arange(LOWEST_KEY, HIGHEST_KEY + 1)
PEDALS = (-64, -67)  # their tracks are not decoded, but the keys attend to them
_FIRST_KEY = 1 + BANDS + len(PEDALS)


def _rotation(size: int) -> Singles:
    """A Hadamard matrix with seeded signs, which spreads each of `size` channels evenly over all."""
    signs = np.random.default_rng(0).choice([-1, 1], (size, 1))
    hadamard = (-1.0) ** np.bitwise_count(np.arange(size)[:, None] & np.arange(size))
    return np.asarray(signs * hadamard / size**0.5, np.float32)


# A few channels are far larger than the rest, and would set the 8-bit step for all. So the tokens, and each
# head's values, are held rotated. The weights undo that, and the normalisation does not notice it.
_TOKENS = _rotation(WIDTH)
_VALUES = np.kron(np.eye(HEADS, dtype=np.float32), _rotation(WIDTH // HEADS))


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
        self._positions = _rotated(np.hstack([each.result() for each in columns]), _TOKENS)

    def __call__(self, heard: Singles, cores: Executor, may_sound: KeyFilter) -> tuple[Ints, Singles]:
        """The keys that may sound, and their tracks of shape (keys, STEPS, WIDTH).

        `heard` has shape (STEPS, BANDS, WIDTH).
        """
        tokens = self._positions.copy()
        tokens[1:, 1 : BANDS + 1] += _rotated(heard, _TOKENS)
        for blocks in self._layers[:-1]:
            tokens = _layer(blocks, tokens, tokens, tokens, cores)
        kept = np.flatnonzero(may_sound(_rotated(tokens[1:, _FIRST_KEY:], _TOKENS.T)))
        keys = tokens[:, _FIRST_KEY + kept]
        if not len(kept):
            return kept, keys[1:].swapaxes(0, 1)
        tracks = _layer(self._layers[-1], keys[1:], tokens[1:], keys, cores)
        return KEYS[kept], _rotated(tracks, _TOKENS.T).swapaxes(0, 1)


def _layer(blocks: list[Layer], tokens: Singles, rows: Singles, columns: Singles, cores: Executor) -> Singles:
    """`tokens` after attending to their `rows`, across pitch, and then to their `columns`, across time."""
    updated = tokens.copy()
    _update(blocks[0], updated, rows, cores)
    _update(blocks[1], updated.swapaxes(0, 1), columns.swapaxes(0, 1), cores)
    return updated


def _rotated(tokens: Singles, rotation: Singles) -> Singles:
    return (tokens.reshape(-1, WIDTH) @ rotation).reshape(tokens.shape)


def _update(block: Layer, tokens: Singles, memory: Singles, cores: Executor) -> None:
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
        out, scale = f"{block}.module.{name}", weights[f"{block}.scale"][:, None] * _TOKENS
        matrix = weights[f"{out}.weight"].T @ scale
        matrix = _VALUES.T @ matrix if block == attend else matrix
        return graph.add("Add", x, graph.linear(update, matrix, weights[f"{out}.bias"] @ scale))

    tokens, memory = graph.input("tokens"), graph.input("memory")
    to_query, to_key, to_value = (
        _TOKENS.T @ weights[f"{attend}.module.{part}_proj_weight"] for part in "qkv"
    )
    query, key = graph.linear(normalised(tokens), to_query), graph.linear(memory, to_key)
    value = graph.linear(memory, to_value @ _VALUES)
    found = graph.add("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=FUSED)
    x = added(tokens, found, attend, "out_proj")
    hidden = graph.linear(
        normalised(x), (weights[f"{feed}.module.0.weight"] @ _TOKENS).T, weights[f"{feed}.module.0.bias"]
    )
    return graph.layer(added(x, graph.gelu(hidden), feed, "3"))
