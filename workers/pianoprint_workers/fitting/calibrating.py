"""Fits a model's calibration to its trials."""

import numpy as np
from scipy.optimize import minimize
from sklearn.linear_model import LogisticRegression

from pianoprint.arrays import Floats
from pianoprint.models.calibration import Calibration, signs
from pianoprint_workers.fitting.trials import Trials

STRANGER_SHARE = 0.15  # how often the player is supposed to be somebody whom the model does not know
WHOLE_WEIGHT = 4.0  # a recording's clips together count about as much as the whole of it
# Each level's least certainty, the precision that it must reach, and the share of strangers that it may let
# through. `high` is held to more than its promise (.99 and .05), since new data never behaves quite as well.
LEVELS = {"high": (0.9, 0.993, 0.03), "medium": (0.7, 0.95, 0.15), "low": (0.35, 0.0, 1.0)}
STRANGEST = 0.999  # the share of held-out music that must pass as like the corpus


def calibrate(trials: Trials) -> Calibration:
    """The trials must come from albums, and for strangers from performers, that the model never met."""
    known = trials[trials.known]
    strangeness = known.cues[:, 0]
    strangest = float(np.quantile(strangeness, STRANGEST) + 0.25 * strangeness.std())
    fitted = Calibration(
        sharpness=_sharpness(known), trust=_trust(trials), strangest=strangest, high=1.0, medium=1.0, low=1.0
    )
    wholes = trials[trials.whole]
    certainty = fitted.certainty(wholes.scores, wholes.chosen, wholes.conditions, wholes.cues)
    return fitted.model_copy(update={name: _least(wholes, certainty, *need) for name, need in LEVELS.items()})


def _weights(trials: Trials) -> Floats:
    return np.where(trials.whole, WHOLE_WEIGHT, 1.0)


def _sharpness(known: Trials) -> list[float]:
    """Maximum likelihood, with an imagined mistake, so that a few faultless trials do not mean certainty."""
    present = np.isfinite(known.scores)
    behind = np.where(present, known.scores - known.scores.max(axis=1, keepdims=True), 0.0)
    weights, doubt = _weights(known), 1 / (known.whole.sum() + 2)
    wrong = present & (np.arange(behind.shape[1]) != known.truth[:, None])
    rival = np.where(wrong, behind, -np.inf).max(axis=1)
    rival = np.where(np.isfinite(rival), rival, 0.0)
    target = (1 - doubt) * behind[np.arange(len(behind)), known.truth] + doubt * rival

    def loss(sharpness: Floats) -> float:
        scale = np.exp(known.conditions @ sharpness)
        total = np.log((present * np.exp(behind * scale[:, None])).sum(axis=1))
        return float((weights @ (total - target * scale) + sharpness[1:] @ sharpness[1:]) / weights.sum())

    start = np.zeros(known.conditions.shape[1])
    start[0] = -np.log(behind[present].std() + 1e-6)
    return [float(weight) for weight in minimize(loss, start, method="L-BFGS-B").x]


def _trust(trials: Trials) -> list[float]:
    columns = signs(trials.scores, trials.chosen, trials.conditions, trials.cues)[:, 1:]
    weights, strangers = _weights(trials), ~trials.known
    if strangers.any():
        weights[strangers] *= (
            STRANGER_SHARE / (1 - STRANGER_SHARE) * weights[~strangers].sum() / weights[strangers].sum()
        )
    centre, spread = columns.mean(axis=0), columns.std(axis=0) + 1e-3
    # One imagined right answer and one wrong, both unremarkable, keep the fit defined whatever the trials
    # were.
    standard = np.vstack(((columns - centre) / spread, np.zeros((2, len(centre)))))
    fit = LogisticRegression(C=0.3, max_iter=500)
    fit.fit(standard, [*trials.right, True, False], sample_weight=[*weights, 1, 1])
    slopes = fit.coef_[0] / spread
    return [float(fit.intercept_[0] - slopes @ centre), *map(float, slopes)]


def _least(trials: Trials, certainty: Floats, floor: float, precision: float, let_through: float) -> float:
    """The lowest certainty, from `floor` up, at which both conditions hold."""
    for least in (floor, *np.sort(certainty[certainty > floor]) + 1e-6):
        passed = certainty >= least
        answered = passed & trials.known
        precise = (answered & trials.right).sum() >= precision * answered.sum()
        if precise and (passed & ~trials.known).sum() <= let_through * (~trials.known).sum():
            break
    return float(least)
