"""Fits a model's companions: a ridge regression for each domain, on that domain's habits alone."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from pianoprint.arrays import Floats, Ints
from pianoprint.features.habits import GRID_FAMILIES
from pianoprint.performance.notes import Performance
from pianoprint.scorers.companions import Companions
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.multi_input import DOMAINS
from pianoprint_workers.fitting.branches import BALANCE, domain_vocabulary
from pianoprint_workers.fitting.ridge import balanced_targets, gram_of, solve_dual, whole_rows

HABITS = 7000  # of each domain
SURVEYED = 400  # recordings: enough to tell which habits are widespread
COHORT = 64  # recordings
PENALTY = 0.1
LEVELS = 31  # of a stored weight, each side of zero: thousands are summed, and so few compress well


def fit_companions(performances: Sequence[Performance], labels: Ints, folds: Ints) -> Companions:
    """The folds give the temperatures and each performer's accuracy; the weights are fitted on everything."""
    vocabulary, domains = _vocabulary([performances[i] for i in _spaced(len(labels), SURVEYED)])
    counts = whole_rows(vocabulary.count, performances)
    rows, performers = vocabulary.weigh(counts).tocsc(), int(labels.max()) + 1
    weights = np.zeros((len(domains), performers), np.float32)
    scores = np.zeros((len(DOMAINS), len(labels), performers))
    scored = np.zeros((len(DOMAINS), len(labels)), np.bool_)
    for domain in range(len(DOMAINS)):
        # Touch is fitted apart, on the recordings that have it, or having any would itself name performers.
        for touch in (False, True):
            columns = np.flatnonzero((domains == domain) & ((vocabulary.families >= GRID_FAMILIES) == touch))
            if not len(columns):
                continue
            say = np.float32(len(set(vocabulary.families[columns])) ** -0.5)
            part = rows[:, columns] * say
            gram = gram_of(part)
            heard = gram.diagonal() > 0
            for fold in np.unique(folds):
                trained, left = heard & (folds != fold), heard & (folds == fold)
                if trained.any():
                    dual = _dual(gram[np.ix_(trained, trained)], labels[trained], performers)
                    scores[domain, left] += gram[np.ix_(left, trained)] @ dual
                    scored[domain] |= left & np.isin(labels, labels[trained])
            dual = _dual(gram[np.ix_(heard, heard)], labels[heard], performers)
            weights[columns] = say * part[heard].T @ dual

    sharpness, others = np.ones((len(DOMAINS), 1)), np.tile([0.0, 1.0], (len(DOMAINS), 1))
    for domain, which in enumerate(scored):
        if which.any():
            sharpness[domain] = _sharpness(scores[domain, which], labels[which])
            wrong = sharpness[domain] * scores[domain, which][labels[which, None] != np.arange(performers)]
            others[domain] = wrong.mean(), wrong.std()
    stored, scale = _quantised(weights, domains)
    cohort = counts[np.argsort(labels, kind="stable")[_spaced(len(labels), COHORT)]].toarray()
    return Companions(
        vocabulary,
        domains,
        stored,
        scale * sharpness,
        np.zeros_like(scale),
        *_tally(scores, scored, labels, performers),
        cohort.clip(max=255).astype(np.uint8),
        others,
    )


def enrol_companions(base: Companions, performances: Sequence[Performance], labels: Ints) -> Companions:
    """Add performers, and leave the others' logits as they were. No two performances may be copies.

    A newcomer is fitted against the cohort, and scaled so that others' music scores as it does for anyone.
    """
    counts = [base.count(performance) for performance in performances]
    rows = base.vocabulary.weigh(sparse.vstack([*counts, sparse.csr_array(base.cohort)], format="csr"))
    added, known = int(labels.max()) + 1, base.weights.shape[1]
    targets = np.vstack((np.eye(added)[labels], np.zeros((len(base.cohort), added))))
    weights, bias = np.zeros((len(base.domains), added)), np.zeros((len(DOMAINS), added))
    unheard = np.zeros((len(DOMAINS), len(labels), added))
    scored = np.zeros((len(DOMAINS), len(labels)), np.bool_)
    for domain, (mean, spread) in enumerate(base.others):
        part = rows[:, np.flatnonzero(base.domains == domain)]
        gram = gram_of(part.tocsc()).astype(np.float64)
        heard = gram.diagonal() > 0
        own, cohort = np.split(heard, [len(labels)])
        bias[domain] = mean
        if not own.any() or cohort.sum() < 2:
            continue
        inverse = linalg.inv(gram + PENALTY * gram.diagonal().max() * np.eye(len(gram)))
        dual = inverse @ targets
        # Ridge regression gives, in closed form, what each row would score had it been left out.
        new, old = np.split(targets - dual / inverse.diagonal()[:, None], [len(labels)])
        trained = np.bincount(labels[own], minlength=added)
        gain = (trained > 0) * spread / (old[cohort].std(axis=0) + 1e-6)
        weights[base.domains == domain] = gain * (part.T @ dual)
        bias[domain] -= gain * old[cohort].mean(axis=0)
        unheard[domain], scored[domain] = gain * new + bias[domain], own & (trained[labels] > 1)
    scores = np.concatenate((np.stack([base.logits(row) for row in counts], axis=1), unheard), axis=2)
    tried, right = (part[:, known:] for part in _tally(scores, scored, known + labels, known + added))
    stored, scale = _quantised(weights, base.domains)
    more = {"weights": stored, "scale": scale, "bias": bias, "tried": tried, "right": right}
    joined: dict[str, Any] = {name: np.hstack((getattr(base, name), part)) for name, part in more.items()}
    return replace(base, **joined)


def _spaced(total: int, most: int) -> Ints:
    return np.linspace(0, total - 1, min(total, most)).astype(np.int64)


def _vocabulary(performances: Sequence[Performance]) -> tuple[Vocabulary, Ints]:
    every, domains = domain_vocabulary(performances)
    commonest = np.argsort(every.rarity, kind="stable")
    kept = np.sort(np.concatenate([commonest[domains[commonest] == d][:HABITS] for d in range(len(DOMAINS))]))
    return Vocabulary(every.columns[kept], every.rarity[kept]), domains[kept]


def _dual(gram: Floats, labels: Ints, performers: int) -> Floats:
    targets = balanced_targets(labels, np.bincount(labels, minlength=performers), BALANCE)
    return solve_dual(gram, targets - targets.mean(axis=0), PENALTY)


def _sharpness(scores: Floats, truth: Ints) -> float:
    """Maximum likelihood, with an imagined mistake, so that a few faultless trials do not mean certainty."""
    doubt = 1 / (len(truth) + 2)
    wanted = (1 - doubt) * np.eye(scores.shape[1])[truth] + doubt / scores.shape[1]

    def loss(power: float) -> float:
        return -float((wanted * log_softmax(scores * np.exp(power), axis=1)).sum())

    return float(np.exp(minimize_scalar(loss, bounds=(-3, 6), method="bounded").x))


def _quantised(weights: Floats, domains: Ints) -> tuple[NDArray[np.int8], Floats]:
    largest = [np.abs(weights[domains == d]).max(axis=0, initial=1e-9) for d in range(len(DOMAINS))]
    scale = np.array(largest) / LEVELS
    return np.rint(weights / scale[domains]).astype(np.int8), scale


def _tally(scores: Floats, scored: NDArray[np.bool_], labels: Ints, performers: int) -> tuple[Ints, Ints]:
    whose = np.eye(performers, dtype=np.int64)[labels]
    return scored @ whose, (scored & (scores.argmax(axis=2) == labels)) @ whose
