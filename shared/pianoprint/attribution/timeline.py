"""Finds where the player changes on a tape."""

from itertools import pairwise

import numpy as np

from pianoprint.attribution.calibration import Floats

# In nats. One segment can count only so much against a performer, so that an odd half minute never makes a
# change.
CHANGE_COST = 9.0
WORST_SEGMENT = -5.0


def stretches(log_probabilities: Floats) -> list[slice]:
    """Split segments, of shape (segments, performers), into the runs that one player each explains best.

    >>> first, second = np.log([[0.99, 0.01]] * 4), np.log([[0.01, 0.99]] * 3)
    >>> stretches(np.vstack((first, second)))
    [slice(0, 4, None), slice(4, 7, None)]
    """
    fit = np.maximum(log_probabilities - log_probabilities.max(axis=1, keepdims=True), WORST_SEGMENT)
    best, began = np.zeros(fit.shape[1]), np.zeros(fit.shape[1], np.int64)
    start_of_best = []  # for each segment, where the last run of the best path that ends there began
    for segment, row in enumerate(fit):
        changed = best.max() - CHANGE_COST
        began[best < changed] = segment
        best = np.maximum(best, changed) + row
        start_of_best.append(int(began[best.argmax()]))
    edges = [len(fit)]
    while edges[-1]:
        edges.append(start_of_best[edges[-1] - 1])
    return [slice(*pair) for pair in pairwise(reversed(edges))]
