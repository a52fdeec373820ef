"""Telling which keys are silent throughout a window. About half are, and need no last layer or decoding.

The weights are made by `python -m pianoprint_workers.shipped.listening`.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Singles
from pianoprint.audio.classifiers import logits, weights_at

WEIGHTS = Path(__file__).parents[2] / "shipped" / "keys.npz"
LEAST_ODDS = -4.0  # of a strike, as a logarithm

KeyFilter = Callable[[Singles], NDArray[np.bool_]]


def may_sound(tokens: Singles) -> NDArray[np.bool_]:
    """For each key of the last layer's input, which has shape (steps, keys, width).

    Asking a layer earlier would be faster, but loses bass notes of unfamiliar pianos.
    """
    return np.asarray(logits(tokens, weights_at(WEIGHTS)).max(axis=0) > LEAST_ODDS)
