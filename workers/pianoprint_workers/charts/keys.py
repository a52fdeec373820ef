"""Fitting the key finder: a softmax over the 24 keys, which share their weights."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from pianoprint.arrays import Floats
from pianoprint.charts.tonality import DEGREES, KeyFinder, for_each_key, key_evidence
from pianoprint_workers.charts.dataset import ChartDataset

PENALTY = 50.0
DOUBT = 0.05  # the share of stated keys that say nothing: a book often gives "C" for a tune with no signature
SIMPLIFIED_WEIGHT = 0.2


def fit_key_finder(dataset: ChartDataset) -> KeyFinder:
    known = dataset[dataset.labelled("tonality")]
    rows = [
        key_evidence(changes).astype(np.float32).ravel()
        for version in known.versions[:2]
        for changes in version
    ]
    evidence = np.array(rows)
    truth = np.eye(24)[np.tile(known.targets["tonality"], 2)]
    trust = np.repeat([1 - SIMPLIFIED_WEIGHT, SIMPLIFIED_WEIGHT], len(known))[:, None]

    def loss(flat: Floats) -> tuple[float, Floats]:
        bias, weights = flat[:2], flat[2:].reshape(-1, 12, 2)
        logits = evidence @ for_each_key(weights).astype(np.float32) + bias.repeat(12)
        probabilities = softmax(logits, axis=1)
        right = (1 - DOUBT) * (probabilities * truth).sum(axis=1, keepdims=True)
        stated = right + DOUBT / 24
        slope = trust * right / stated * (probabilities - truth)
        pulls = (evidence.T @ slope.astype(np.float32)).reshape(-1, 12, 2, 12)
        shared = np.einsum("cpmt,ptd->cdm", pulls, DEGREES, optimize=True)
        gradient = np.r_[
            slope.reshape(-1, 2, 12).sum(axis=(0, 2)) + bias, (shared + PENALTY * weights).ravel()
        ]
        return (PENALTY * (weights**2).sum() + bias @ bias) / 2 - (trust * np.log(stated)).sum(), gradient

    start = np.zeros(2 + 2 * evidence.shape[1])
    flat = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": 30}).x
    return KeyFinder(flat[2:].reshape(-1, 12, 2), flat[:2])
