"""Logistic regression, the linear SVM and the random forest, each with the paper's space of settings."""

from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

from pianoprint.arrays import Floats, Ints
from pianoprint_workers.fitting.bag.matrix import Bag
from pianoprint_workers.fitting.margins import fit_margins
from pianoprint_workers.fitting.validating import Mask

NAMES = {"logistic": "logistic regression", "svm": "linear SVM", "forest": "random forest"}
EVERY = slice(None)


@dataclass(frozen=True)
class Linear:
    weights: Floats  # (features, performers)
    intercepts: Floats

    def scores(self, weighed: Any) -> Floats:
        return np.asarray(weighed @ self.weights + self.intercepts)


@dataclass(frozen=True)
class Forest:
    forest: RandomForestClassifier
    performers: int

    def scores(self, weighed: Any) -> Floats:
        votes = np.zeros((weighed.shape[0], self.performers))
        votes[:, self.forest.classes_] = self.forest.predict_proba(weighed.toarray())
        return votes


@dataclass(frozen=True)
class LinearSetting:
    hinge: bool = False
    c: float = 37.0  # with balanced classes, the paper's best
    balanced: bool = True

    def redrawn(self, rng: np.random.Generator) -> Self:
        return type(self)(self.hinge, float(10 ** rng.uniform(-3, 3)), bool(rng.integers(2)))

    def __str__(self) -> str:
        return f"C = {self.c:.3g}, classes {'balanced' if self.balanced else 'not balanced'}"

    def shares(self, products: Floats, own: Mask) -> Floats:
        return fit_margins(products, own, c=self.c, balanced=self.balanced, hinge=self.hinge)

    def fit(self, bag: Bag, labels: Ints, chosen: Mask | slice = EVERY) -> Linear:
        rows = np.arange(len(labels))[chosen]
        shares = self.shares(bag.products[np.ix_(rows, rows)], one_hot(labels)[chosen])
        return Linear(bag.weighed[chosen].T @ shares, shares.sum(axis=0))

    def fit_finally(self, bag: Bag, labels: Ints) -> Linear:
        """By scikit-learn itself, which reaches the same weights as `fit`, but takes longer."""
        shared = {"C": self.c, "class_weight": "balanced" if self.balanced else None, "tol": 1e-5}
        make = (
            partial(LinearSVC, dual=False) if self.hinge else partial(LogisticRegression, solver="liblinear")
        )
        fits = [make(**shared).fit(bag.weighed, own) for own in one_hot(labels).T]
        return Linear(np.vstack([fit.coef_ for fit in fits]).T, np.hstack([fit.intercept_ for fit in fits]))


@dataclass(frozen=True)
class ForestSetting:
    seed: int
    trees: int = 100
    depth: int | None = None
    leaf: int = 1

    def redrawn(self, rng: np.random.Generator) -> Self:
        trees, depth, leaf = rng.integers((10, 0, 1), (400, 40, 10), endpoint=True).tolist()
        return type(self)(self.seed, trees, depth or None, leaf)

    def __str__(self) -> str:
        return f"{self.trees} trees, depth {self.depth or 'free'}, leaves of {self.leaf} or more"

    def fit(self, bag: Bag, labels: Ints, chosen: Mask | slice = EVERY) -> Forest:
        forest = RandomForestClassifier(
            self.trees, max_depth=self.depth, min_samples_leaf=self.leaf, random_state=self.seed
        )
        return Forest(forest.fit(bag.weighed[chosen], labels[chosen]), int(labels.max()) + 1)

    def fit_finally(self, bag: Bag, labels: Ints) -> Forest:
        return self.fit(bag, labels)


Setting = LinearSetting | ForestSetting


def first_setting(classifier: str, seed: int) -> Setting:
    """Where a search begins, so that even a short one tries something sound."""
    return ForestSetting(seed) if classifier == "forest" else LinearSetting(hinge=classifier == "svm")


def one_hot(labels: Ints) -> Mask:
    return np.asarray(labels[:, None] == np.arange(labels.max() + 1))
