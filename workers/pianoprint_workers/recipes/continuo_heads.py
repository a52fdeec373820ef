"""Fitting a head of a player model, and finding out of fold how far it may be trusted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from sklearn.covariance import shrunk_covariance
from sklearn.linear_model import Ridge

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.answer import Confidence
from pianoprint.continuo.model import Head, Record, softmax
from pianoprint.evaluation.scoring import wilson

# The least probability, and the accuracy that such answers must be shown to reach out of fold.
LEVELS: dict[Confidence, tuple[float, float]] = {"medium": (0.7, 0.6), "low": (0.4, 0.4)}
PENALTY = 0.5  # of ridge, in squared lengths of an average take
SHRINKAGE = 0.8  # for touch: there are far fewer takes than covariances to estimate


@dataclass(frozen=True)
class Examples:
    features: Floats  # (takes, features)
    blocks: Sequence[slice]  # the last is touch
    player: Ints
    piece: Ints  # the row of statistics that each take is standardised by
    players: int
    pieces: int

    def only(self, chosen: NDArray[np.bool_]) -> "Examples":
        return replace(
            self, features=self.features[chosen], player=self.player[chosen], piece=self.piece[chosen]
        )


def fit_head(examples: Examples, folds: Ints) -> tuple[Head, Record]:
    """A classifier for each block, blended by what each block's out-of-fold scores were worth."""
    head, parts = _unblended(examples), np.unique(folds)
    if len(parts) < 2:
        silent = replace(head, weights=head.weights * 0, bias=head.bias * 0)
        return silent, Record(right=0, takes=0, levels={})
    scores = np.empty((len(folds), examples.players, len(examples.blocks)))
    for part in parts:
        held = folds == part
        fitted = _unblended(examples.only(~held))
        seen = fitted.standardised(examples.features[held], examples.piece[held])
        scores[held] = np.stack([seen[:, block] @ fitted.weights[block] for block in examples.blocks], axis=2)
        scores[held, :, -1] += fitted.bias
    probabilities = np.empty(scores.shape[:2])
    for part in parts:  # a take's own label has no part in the blend that it is scored by
        held = folds == part
        probabilities[held] = softmax(scores[held] @ _blend(scores[~held], examples.player[~held]))
    says = _blend(scores, examples.player)
    for block, say in zip(examples.blocks, says, strict=True):
        head.weights[block] *= say
    return replace(head, bias=head.bias * says[-1]), _record(probabilities, examples.player)


def _unblended(examples: Examples) -> Head:
    features, touch = examples.features, examples.blocks[-1]
    centre, spread = np.zeros((2, examples.pieces + 1, features.shape[1]))
    for row in range(examples.pieces + 1):
        own = features[examples.piece == row]
        takes = np.ma.masked_invalid(own if len(own) > 1 else features)
        centre[row] = takes.mean(axis=0).filled(0)
        deviation = takes[:, touch].std(axis=0).filled(0)
        spread[row] = 1
        spread[row, touch] = np.where(deviation > 1e-9, deviation, np.inf)  # what never varied tells nothing
    head = Head(centre, spread, np.zeros((features.shape[1], examples.players)), np.zeros(examples.players))
    seen = head.standardised(features, examples.piece)
    targets = np.eye(examples.players)[examples.player] - 1 / examples.players
    balance = 1 / np.bincount(examples.player)[examples.player]
    # Touch that is not standardised within pieces varies most with the music. Ridge discounts that better.
    for block in examples.blocks[:-1] if examples.pieces else examples.blocks:
        if (size := np.square(seen[:, block]).sum(axis=1).mean()) > 1e-12:
            ridge = Ridge(alpha=PENALTY * size, fit_intercept=False)
            head.weights[block] = ridge.fit(seen[:, block], targets, balance / balance.mean()).coef_.T
    if examples.pieces:
        members = np.eye(examples.players)[examples.player]
        head.weights[touch], head.bias[:] = _discriminant(seen[:, touch], members)
    return head


def _discriminant(touch: Floats, members: Floats) -> tuple[Floats, Floats]:
    """Linear discriminant analysis that allows a fold to lack a player, or to have one take of each."""
    means = members.T @ touch / np.maximum(members.sum(axis=0), 1)[:, None]
    apart = touch - members @ means
    within = shrunk_covariance(apart.T @ apart / max(len(touch) - len(means), 1), SHRINKAGE)
    weights = np.linalg.solve(within + 0.05 * np.eye(len(within)), means.T) / np.sqrt(len(within))
    return weights, -(means * weights.T).sum(axis=1) / 2


def _blend(scores: Floats, player: Ints) -> Floats:
    """Each block's say. Targets are softened as Platt's are, so that a few takes give no certainty."""
    takes, players, blocks = scores.shape
    targets = (takes * np.eye(players)[player] + 2 / players) / (takes + 2)

    def loss(say: Floats) -> tuple[float, Floats]:
        probabilities = softmax(scores @ say)
        slope = np.einsum("tp,tpb->b", probabilities - targets, scores)
        return float(
            -(targets * np.log(probabilities + 1e-300)).sum() + 0.005 * say @ say
        ), slope + 0.01 * say

    return np.asarray(minimize(loss, np.ones(blocks), jac=True, bounds=[(0, None)] * blocks).x)


def _record(probabilities: Floats, player: Ints) -> Record:
    top, right = probabilities.max(axis=1), probabilities.argmax(axis=1) == player
    guessing = np.bincount(player).max() / len(player)

    def shown(answers: NDArray[np.bool_]) -> float:
        return wilson(int(answers.sum()), len(answers))[0] if len(answers) else 0.0

    levels = {
        level: least
        for level, (least, accuracy) in LEVELS.items()
        if shown(right[top >= least]) > max(accuracy, guessing) and shown(right) > guessing
    }
    if "low" in levels:  # between two players, a probability of a half is no lead at all
        levels["low"] = max(levels["low"], 1.2 / probabilities.shape[1])
    return Record(right=int(right.sum()), takes=len(right), levels=levels)
