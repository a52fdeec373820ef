"""What a model makes of some stretch of music, and why it is not surer."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pianoprint.attribution.answer import Confidence
from pianoprint.attribution.calibration import FEWEST_NOTES, Floats
from pianoprint.attribution.model import PerformerModel

FEWEST_SECONDS = 5.0
BRIEF_NOTES = 400  # under a minute of ordinary playing
LIKELY_TRIO = 0.6
CLOSE = 0.25  # the second's probability against the first's


@dataclass(frozen=True)
class Verdict:
    order: NDArray[np.int64]  # the shortlist, best first
    probabilities: Floats  # in that order, among the shortlist
    overall: Floats  # of everyone that the model knows, in its order
    certainty: float
    nearest: int  # of everyone that the model knows
    trio: bool
    unlike: bool  # unlike any music in the training corpus


def judge(
    model: PerformerModel, scores: Floats, cues: Floats, heard: Floats, shortlist: NDArray[np.int64]
) -> list[Verdict]:
    """A verdict for each row of scores and cues."""
    orders = shortlist[np.argsort(-scores[:, shortlist], axis=1, kind="stable")]
    ranked = np.take_along_axis(scores, orders, axis=1)
    probabilities = np.exp(model.calibration.log_probabilities(ranked, heard))
    overall = np.exp(model.calibration.log_probabilities(scores, heard))
    certainty = model.calibration.certainty(scores, orders[:, 0], heard, cues)
    unlike = cues[:, 0] > model.calibration.strangest
    return [
        Verdict(
            order=orders[row],
            probabilities=probabilities[row],
            overall=overall[row],
            certainty=0.0 if unlike[row] else float(certainty[row]),
            nearest=int(scores[row].argmax()),
            trio=bool(cues[row, 1] > LIKELY_TRIO),
            unlike=bool(unlike[row]),
        )
        for row in range(len(scores))
    ]


def too_short(notes: int, seconds: float) -> bool:
    return notes < FEWEST_NOTES or seconds < FEWEST_SECONDS


def doubts(model: PerformerModel, verdict: Verdict, level: Confidence, notes: int) -> list[str]:
    """Why the confidence is below `high`, in an archivist's words."""
    if level == "high":
        return []
    if verdict.unlike:
        return ["Like nobody the model knows: this is unlike any of the music that it was trained on."]
    names = [model.performers[place] for place in verdict.order[:2]]
    reasons = []
    if verdict.nearest != verdict.order[0]:
        nearest = model.performers[verdict.nearest]
        reasons.append(f"The player may be none of the candidates: {nearest}, who is not one, fits better.")
    elif len(names) > 1 and verdict.probabilities[1] > CLOSE * verdict.probabilities[0]:
        reasons.append(f"Too close: {names[0]} and {names[1]} fit almost equally well.")
    if level == "none":
        reasons.append("Like nobody the model knows closely enough to give a name.")
    elif not reasons:
        reasons.append(f"{names[0]} fits best, but a player whom the model does not know could fit as well.")
    performers = model.folder.manifest.performers
    if verdict.trio and (solos := sum("trio" not in performer.contexts for performer in performers)):
        reasons.append(f"This may be a trio, and the model knows {solos} of its performers only from solos.")
    if notes < BRIEF_NOTES:
        reasons.append(f"Little music: only {notes} notes were heard.")
    return reasons
