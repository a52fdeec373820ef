"""Folds by tune: two charts of one tune, or of the same changes, are never on both sides."""

from collections.abc import Sequence

import numpy as np
from scipy.sparse.csgraph import connected_components

from pianoprint.arrays import Ints
from pianoprint.charts.chart import Chart
from pianoprint.charts.contrafacts import fingerprint, resemblance
from pianoprint.charts.titles import title_key

FOLDS = 5
SAME = 0.95  # resemblance, in any key. A chord or two may differ.


def tunes(charts: Sequence[Chart]) -> Ints:
    """A number for each chart, shared by those that are one tune."""
    # iRb has "Lone Jack (Page 1)" and "Best Is Yet To Come 2".
    titles = np.array([title_key(chart.title.rstrip("0123456789 ") or chart.title) for chart in charts])
    prints = np.array([fingerprint(chart) for chart in charts])
    same = np.array([resemblance(chart, prints) >= SAME for chart in charts]) | (titles[:, None] == titles)
    return np.asarray(connected_components(same, directed=False)[1], dtype=np.int64)


def folds(charts: Sequence[Chart], *, seed: int = 0) -> Ints:
    tune = tunes(charts)
    return np.asarray(np.random.default_rng(seed).permutation(tune.max() + 1)[tune] % FOLDS)
