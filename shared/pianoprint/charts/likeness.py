"""How like each training chart a chart is, by grams and profile: the kernel that the linear heads weigh."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.charts.changes import Changes
from pianoprint.charts.chart import Key
from pianoprint.charts.grams import KIND_SHIFT, KIND_WEIGHTS, Codes, grams, profile

PROFILE_SHARE = 0.3


def gram_weights(codes: Codes, counts: Ints, holders: Ints, charts: int) -> Floats:
    """TF-IDF, scaled so that each kind of gram has its fixed share of the whole."""
    weights = (1 + np.log(counts)) * np.log1p(charts / np.maximum(holders, 1))
    kinds = codes >> KIND_SHIFT
    squares = np.bincount(kinds, weights**2)[kinds]
    return np.asarray(weights * np.sqrt(KIND_WEIGHTS[kinds] / squares))


@dataclass(frozen=True)
class Likeness:
    """An inverted index: gram `n` is in the charts `charts[offsets[n] : offsets[n + 1]]`."""

    codes: Codes
    offsets: Ints
    charts: NDArray[np.uint16]
    weights: NDArray[np.float16]
    profiles: NDArray[np.float16]  # (charts, features), already divided by `scale`
    scale: Floats

    @cached_property
    def _unpacked(self) -> tuple[Floats, Floats, Floats]:
        profiles = self.profiles.astype(float)
        return self.weights.astype(float), profiles, (profiles**2).sum(axis=1)

    def of(self, changes: Changes, key: Key) -> Floats:
        weights, profiles, squares = self._unpacked
        codes, counts = grams(changes, key)
        places = np.minimum(np.searchsorted(self.codes, codes), len(self.codes) - 1)
        firsts = self.offsets[places]
        holders = (self.offsets[places + 1] - firsts) * (self.codes[places] == codes)
        entries = np.repeat(firsts - holders.cumsum() + holders, holders) + np.arange(holders.sum())
        own = np.repeat(gram_weights(codes, counts, holders, len(profiles)), holders)
        shared = np.bincount(self.charts[entries], own * weights[entries], len(profiles))
        habits = profile(changes, key) / self.scale
        near = np.exp(2 * (profiles @ habits) - squares - habits @ habits)
        return np.asarray((1 - PROFILE_SHARE) * shared * np.sqrt(near) + PROFILE_SHARE * near)
