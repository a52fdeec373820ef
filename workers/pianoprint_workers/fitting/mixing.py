"""Fits how much say each of a `notes` model's opinions has."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import log_softmax

from pianoprint.arrays import Floats, Ints
from pianoprint.scorers.notes import Opinions

USUAL_SAY = 2.0  # as a log: the fit starts here, and is drawn back here when there are few trials


def fit_mix(opinions: Sequence[Opinions], labels: Ints, known: NDArray[np.bool_]) -> Floats:
    """Maximum likelihood over held-out recordings, each with its label, among the `known` performers."""
    scores = np.concatenate([own.scores[:, :, known] for own in opinions]).astype(np.float64)
    voices, heard = np.vstack([own.voices for own in opinions]), np.vstack([own.heard for own in opinions])
    truth = np.repeat((np.cumsum(known) - 1)[labels], [len(own.heard) for own in opinions])
    rows, usual = np.arange(len(truth)), np.zeros((scores.shape[1], heard.shape[1]))
    usual[:, 0] = USUAL_SAY

    def loss(flat: NDArray[np.float64]) -> tuple[float, NDArray[np.float64]]:
        mix = flat.reshape(usual.shape)
        say = voices * np.exp(heard @ mix.T)
        logs = log_softmax(np.einsum("rop,ro->rp", scores, say), axis=1)
        pull = np.einsum("rop,rp->ro", scores, np.exp(logs)) - scores[rows, :, truth]
        gradient = (pull * say).T @ heard + 4 * (mix - usual)
        return float(2 * ((mix - usual) ** 2).sum() - logs[rows, truth].sum()), gradient.ravel()

    return np.asarray(
        minimize(loss, usual.ravel(), jac=True, method="L-BFGS-B").x.reshape(usual.shape), np.float32
    )
