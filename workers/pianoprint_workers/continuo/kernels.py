"""Support vector machines over inner products, so that a fold costs no pass over the vocabulary.

Whatever is fitted here (a vocabulary, a scale, a weight) is fitted to the training takes alone.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from sklearn import config_context
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.svm import SVC

from pianoprint.arrays import Floats, Ints

VARIANCE = 100.0  # in all, of features with no natural scale: at this size SVC's C of 1 is a hard margin


@dataclass(frozen=True)
class Products:
    train: Floats  # (training takes, training takes)
    test: Floats  # (test takes, training takes)
    test_squares: Floats  # each test take with itself
    gamma: float

    def kernel(self, name: str) -> tuple[Floats, Floats]:
        """The training and the test matrix, with the defaults of scikit-learn's SVC."""
        squares = np.diag(self.train)

        def of(products: Floats, own: Floats) -> Floats:
            if name == "polynomial":
                return (self.gamma * products) ** 3
            if name == "rbf":
                return np.exp(-self.gamma * (own[:, None] + squares - 2 * products))
            return np.tanh(self.gamma * products) if name == "sigmoid" else products

        return of(self.train, squares), of(self.test, self.test_squares)

    def scaled(self) -> "Products":
        """Centred on the training takes, and with their variance brought to VARIANCE."""
        means, test_means, mean = self.train.mean(axis=1), self.test.mean(axis=1), self.train.mean()
        variance = np.diag(self.train).mean() - mean
        scale = VARIANCE / variance if variance > 1e-9 else 0.0
        return Products(
            scale * (self.train - means[:, None] - means + mean),
            scale * (self.test - test_means[:, None] - means + mean),
            scale * (self.test_squares - 2 * test_means + mean),
            1 / VARIANCE,
        )


class Space(Protocol):
    def products(self, train: Ints, test: Ints, players: Ints) -> Products:
        """`players` holds the label of each training take, and of no other."""


class Bag:
    """Counts of tokens, as in the paper."""

    def __init__(self, takes: Sequence[Sequence[str]]) -> None:
        # The last row keeps the vocabulary from being empty. No fold holds it.
        self._counts = CountVectorizer(analyzer=list, dtype=np.float64).fit_transform([*takes, [""]])
        self._squares = self._counts.power(2)
        self._gram = (self._counts @ self._counts.T).toarray()

    def products(self, train: Ints, test: Ints, players: Ints) -> Products:
        chosen = np.bincount(train, minlength=len(self._gram))
        totals = self._counts.T @ chosen
        # A token that training never saw adds nothing to a product, but would to a test take's length.
        known = (totals > 0).astype(np.float64)
        gram, size = self._gram[np.ix_(train, train)], max(known.sum(), 1)
        spread = np.diag(gram).mean() - (totals.sum() / len(train)) ** 2 / size
        squares = (self._squares @ known)[test]
        return Products(gram, self._gram[np.ix_(test, train)], squares, 1 / spread if spread > 1e-9 else 1.0)


class Touch:
    """Measurements, each weighed by the share of its variance that lies between players, not within one."""

    def __init__(self, rows: Floats) -> None:
        self._rows = rows

    def products(self, train: Ints, test: Ints, players: Ints) -> Products:
        known, unknown = self._rows[train], self._rows[test]
        same = players[:, None] == players
        scatter = known - same @ known / same.sum(axis=1, keepdims=True)
        within = (scatter**2).sum(axis=0) / max(len(train) - len(np.unique(players)), 1)
        total = known.var(axis=0)
        weights = np.clip(1 - within / (total + 1e-9), 0, 1) * (total > 0)
        weighed = (known * weights).T
        return Products(known @ weighed, unknown @ weighed, unknown**2 @ weights, 1.0).scaled()


class Joined:
    """Two spaces side by side, with an equal say."""

    def __init__(self, one: Space, other: Space) -> None:
        self._parts = (one, other)

    def products(self, train: Ints, test: Ints, players: Ints) -> Products:
        a, b = (part.products(train, test, players).scaled() for part in self._parts)
        return Products(a.train + b.train, a.test + b.test, a.test_squares + b.test_squares, 1.0).scaled()


def predict(train: Floats, test: Floats, players: Ints) -> Ints:
    """The player of each test take, from kernel matrices."""
    with config_context(assume_finite=True, skip_parameter_validation=True):
        named: Ints = SVC(kernel="precomputed").fit(train, players).predict(test)
    return named
