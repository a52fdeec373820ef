"""Fits the whitening that makes signatures, and the gallery of performers' signatures."""

import numpy as np
from numpy.typing import NDArray

from pianoprint.scorers.encoder import Encoder, Floats
from pianoprint.scorers.signatures import unit
from pianoprint.store.folder import Arrays

SHRINKAGE = 0.4  # of the mean variance: directions that barely vary in the corpus are not trusted


def fit_whitening(encoder: Encoder, sums: Floats, labels: NDArray[np.int64]) -> Arrays:
    """Even out how one performer's recordings differ, so that what is left tells performers apart."""
    arrays = {}
    for tower, (means, notes) in encoder.means(sums).items():
        heard = notes > 0.5 if (notes > 0.5).any() else np.ones(len(notes), np.bool_)
        features, own = means[heard].astype(np.float64), labels[heard]
        within = features.copy()
        for label in np.unique(own):
            within[own == label] -= features[own == label].mean(axis=0)
        variance, directions = np.linalg.eigh(within.T @ within / len(within))
        spread = np.sqrt(variance.clip(min=0) + SHRINKAGE * variance.mean() + 1e-6)
        arrays[f"{tower}.centre"] = features.mean(axis=0).astype(np.float32)
        arrays[f"{tower}.matrix"] = (directions / spread).astype(np.float16)
    return arrays


def gallery(signatures: Floats, labels: NDArray[np.int64], performers: int) -> Arrays:
    """Each performer's mean signature."""
    means = np.eye(performers, dtype=np.float32)[labels].T @ signatures
    return {"signatures": unit(means).astype(np.float16)}
