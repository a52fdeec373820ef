"""A model card's figures, from trials."""

import numpy as np
from numpy.typing import ArrayLike

from pianoprint.evaluation.scoring import Outcome, calibration_error, wilson
from pianoprint.models.calibration import Calibration
from pianoprint.models.manifest import Figure
from pianoprint_workers.fitting.trials import Trials


def proportion(name: str, outcomes: ArrayLike) -> list[Figure]:
    """The share that are true, or no figure where there is nothing to count."""
    count, true = int(np.size(outcomes)), int(np.sum(outcomes))
    if not count:
        return []
    low, high = wilson(true, count)
    return [
        Figure(name=name, value=round(true / count, 4), count=count, interval=(round(low, 4), round(high, 4)))
    ]


def trial_figures(trials: Trials, calibration: Calibration, where: str) -> list[Figure]:
    """`where` names the trials, as in "unheard albums"."""
    certainty = calibration.certainty(trials.scores, trials.chosen, trials.conditions, trials.cues)
    level = np.array([calibration.level(float(sure)) for sure in certainty])
    known, clips = trials.whole & trials.known, ~trials.whole & trials.known
    figures = [
        *proportion(f"Accuracy, {where}", trials.right[known]),
        *proportion(f"Accuracy, clips of 10 to 120 s from {where}", trials.right[clips]),
    ]
    if known.any():
        first = np.exp(
            calibration.log_probabilities(trials.scores[known], trials.conditions[known]).max(axis=1)
        )
        rows = zip(trials.truth[known], trials.chosen[known], first, strict=True)
        error = calibration_error(
            [Outcome(str(truth), (str(chosen),), p, "none", 0) for truth, chosen, p in rows]
        )
        figures.append(
            Figure(name=f"Calibration error, {where}", value=round(error or 0, 4), count=len(first))
        )
    for name in ("high", "medium", "low"):
        figures += proportion(f"Share given {name}, {where}", level[known] == name)
        figures += proportion(f"Precision of {name}, {where}", trials.right[known & (level == name)])
    for name in ("high", "medium", "low"):
        figures += proportion(f"Share given {name}, strangers", level[trials.whole & ~trials.known] == name)
    return figures
