"""Telling early which keys are silent throughout a window. About half are, and the rest do not miss them.

The weights are made by `python -m pianoprint_workers.shipped.listening`.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pianoprint.audio.network.weights import Floats

WEIGHTS = Path(__file__).parents[2] / "shipped" / "keys.npz"
# The layers after which keys are dropped, and the log odds of a strike below which they are. Earlier layers
# cannot tell without losing notes.
FILTERED_LAYERS = {4: -4.5, 5: -4.0}

KeyFilter = Callable[[int, Floats], NDArray[np.bool_]]


def may_sound(layer: int, tokens: Floats) -> NDArray[np.bool_]:
    """For each key of a layer's `tokens`, which have shape (steps, keys, width)."""
    hidden, hidden_bias, out, out_bias = (
        _weights()[f"{name}_{layer}"] for name in ("hidden", "hidden_bias", "out", "out_bias")
    )
    odds = np.maximum(tokens @ hidden + hidden_bias, 0) @ out + out_bias
    return np.asarray(odds.max(axis=0) > FILTERED_LAYERS[layer])


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return dict(arrays)
