"""Telling which keys are silent throughout a window. About half are, and need no last layer or decoding.

The weights are made by `python -m pianoprint_workers.shipped.listening`.
"""

from collections.abc import Callable
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pianoprint.audio.network.weights import Floats

WEIGHTS = Path(__file__).parents[2] / "shipped" / "keys.npz"
LEAST_ODDS = -4.0  # of a strike, as a logarithm

KeyFilter = Callable[[Floats], NDArray[np.bool_]]


def may_sound(tokens: Floats) -> NDArray[np.bool_]:
    """For each key of the last layer's input, which has shape (steps, keys, width).

    Asking a layer earlier would be faster, but loses bass notes of unfamiliar pianos.
    """
    weights = _weights()
    hidden = np.maximum(tokens @ weights["hidden"] + weights["hidden_bias"], 0)
    return np.asarray((hidden @ weights["out"] + weights["out_bias"]).max(axis=0) > LEAST_ODDS)


@cache
def _weights() -> dict[str, Floats]:
    with np.load(WEIGHTS, allow_pickle=False) as arrays:
        return dict(arrays)
