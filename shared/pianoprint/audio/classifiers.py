"""What the small classifiers of sound share: weights that ship as plain arrays, and one hidden layer."""

from functools import cache
from pathlib import Path

import numpy as np

from pianoprint.arrays import Floats


@cache
def weights_at(path: Path) -> dict[str, Floats]:
    with np.load(path, allow_pickle=False) as arrays:
        return dict(arrays)


def logits(inputs: Floats, weights: dict[str, Floats]) -> Floats:
    hidden = np.maximum(inputs @ weights["hidden"] + weights["hidden_bias"], 0)
    return np.asarray(hidden @ weights["out"] + weights["out_bias"])
