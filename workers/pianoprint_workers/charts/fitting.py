"""Fitting the n-gram heads: kernel ridge, with each head's scores made into logits by leave-one-out."""

from collections.abc import Sequence

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, ndtr

from pianoprint.arrays import Floats, Ints
from pianoprint.charts.changes import Changes
from pianoprint.charts.chart import Key
from pianoprint.charts.grams import grams, profile
from pianoprint.charts.likeness import Likeness, gram_weights
from pianoprint.charts.linear import LinearHeads
from pianoprint.charts.tonality import KEYS
from pianoprint_workers.charts.dataset import ChartDataset
from pianoprint_workers.charts.keys import fit_key_finder

MOST_ANCHORS = 2000  # charts that are compared with. More are still learned from (Nyström's method).
SIMPLIFIED_WEIGHT = 0.1  # of each simplified version of a chart, beside 1 for the chart
PENALTIES = {"composer": 2.0, "year": 0.5, "form": 0.5, "genre": 1.0, "harmonic_style": 1.0}
YEAR_STEPS = 48
YEAR_BLUR = 0.1  # of the years' standard deviation


def fit_linear_heads(dataset: ChartDataset, *, seed: int = 0) -> LinearHeads:
    layout = dataset.layout
    finder = fit_key_finder(dataset) if "tonality" in dataset.targets else None
    heard = [
        [(changes, KEYS[finder.scores(changes).argmax() if finder else 0]) for changes in version]
        for version in dataset.versions
    ]
    anchors = np.sort(np.random.default_rng(seed).permutation(len(dataset))[:MOST_ANCHORS])
    likeness = index([heard[0][place] for place in anchors])
    alike = [np.array([likeness.of(*chart) for chart in version], np.float32) for version in heard]
    sizes, axes = np.linalg.eigh(alike[0][anchors].astype(float))
    kept = sizes > 1e-2  # copies of a chart leave axes that hold only rounding
    whitening = axes[:, kept] / np.sqrt(sizes[kept])
    features = [version @ whitening.astype(np.float32) for version in alike]
    weights, steps = {}, np.zeros(0)
    for head in dataset.targets.keys() & PENALTIES.keys():
        labels, known = dataset.targets[head], dataset.labelled(head)
        if head == "year":
            steps = np.quantile(labels[known], np.linspace(0.01, 0.99, YEAR_STEPS))
            fitted, _ = ridge(
                [f[known] for f in features], ndtr((labels[known, None] - steps) / YEAR_BLUR), PENALTIES[head]
            )
        else:
            # A chart by a composer who has no class still shows what those who have one are not.
            rows = known | (head == "composer")
            fitted = _classifier(
                [f[rows] for f in features], labels[rows], layout.outputs[head], PENALTIES[head]
            )
        weights[head] = np.vstack([whitening @ fitted[:-1], fitted[-1]])
    return LinearHeads(
        finder, likeness, dict(sorted(weights.items())), layout.year_centre + layout.year_spread * steps
    )


def index(charts: Sequence[tuple[Changes, Key]]) -> Likeness:
    found = [grams(*chart) for chart in charts]
    codes, places, holders = np.unique(
        np.concatenate([c for c, _ in found]), return_inverse=True, return_counts=True
    )
    weights = [
        gram_weights(c, counts, holders[np.searchsorted(codes, c)], len(charts)) for c, counts in found
    ]
    order = np.argsort(places, kind="stable")
    profiles = np.array([profile(*chart) for chart in charts])
    scale = profiles.std(axis=0) + 0.05
    scale *= np.sqrt(max(2 * (profiles / scale).var(axis=0).sum(), 1))  # two charts are then about 1 apart
    return Likeness(
        codes=codes,
        offsets=np.r_[0, holders.cumsum()],
        charts=np.repeat(np.arange(len(charts), dtype=np.uint16), [len(w) for w in weights])[order],
        weights=np.concatenate(weights).astype(np.float16)[order],
        profiles=(profiles / scale).astype(np.float16),
        scale=scale,
    )


def ridge(versions: Sequence[Floats], truth: Floats, penalty: float) -> tuple[Floats, Floats]:
    """The weights with the bias last, and each chart's prediction had it been left out."""
    written = versions[0].astype(float)
    centre, mean = written.mean(axis=0), truth.mean(axis=0)
    written -= centre
    scatter = written.T @ written + penalty * np.eye(len(centre))
    solved = np.linalg.solve(scatter, written.T)
    leverage = np.minimum((written * solved.T).sum(axis=1, keepdims=True) + 1 / len(truth), 0.999)
    left_out = truth - (truth - mean - written @ (solved @ (truth - mean))) / (1 - leverage)
    moments = written.T @ (truth - mean)
    for version in versions[1:]:
        plain = version - centre
        scatter += SIMPLIFIED_WEIGHT * (plain.T @ plain)
        moments += SIMPLIFIED_WEIGHT * (plain.T @ (truth - mean))
    weights = np.linalg.solve(scatter, moments)
    return np.vstack([weights, mean - centre @ weights]), left_out


def _classifier(versions: Sequence[Floats], labels: Ints, classes: int, penalty: float) -> Floats:
    truth = (labels[:, None] == np.arange(classes)).astype(float)
    weights, left_out = ridge(versions, truth, penalty)
    prior = (truth.sum(axis=0) + 0.5) / (len(truth) + 1)
    spread, known = np.sqrt(prior * (1 - prior)), labels >= 0
    evidence = ((left_out - prior) / spread)[known]

    def loss(factors: Floats) -> float:
        logs = log_softmax(factors[0] * evidence + factors[1] * np.log(prior), axis=1)
        return float(((factors - 1) ** 2).sum() / 2 - (logs * truth[known]).sum())

    sharpness, lean = minimize(loss, np.ones(2), bounds=[(0.1, None), (0, 2)]).x
    weights[-1] -= prior
    weights *= sharpness / spread
    weights[-1] += lean * np.log(prior)
    return weights
