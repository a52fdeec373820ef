"""What a model makes of some stretch of music, and why it is not surer."""

from dataclasses import dataclass

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.answer import Confidence
from pianoprint.attribution.model import PerformerModel
from pianoprint.models.calibration import FEWEST_NOTES
from pianoprint.models.high import UNPROVEN_CERTAINTY, withheld

FEWEST_SECONDS = 5.0
BRIEF_NOTES = 400  # under a minute of ordinary playing
LIKELY_TRIO = 0.6
CLOSE = 0.25  # the second's probability against the first's
FROM_AUDIO = (
    "The notes were transcribed from audio, where another instrument can pass for the piano. "
    "The model is not calibrated for that, so the confidence is at most medium."
)


@dataclass(frozen=True)
class Verdict:
    order: Ints  # the shortlist, best first
    probabilities: Floats  # in that order, among the shortlist
    overall: Floats  # of everyone that the model knows, in its order
    certainty: float
    nearest: int  # of everyone that the model knows
    trio: bool
    unlike: bool  # unlike any music in the training corpus


def judge(
    model: PerformerModel, scores: Floats, cues: Floats, heard: Floats, shortlist: Ints
) -> list[Verdict]:
    """A verdict for each row of scores and cues."""
    orders = shortlist[np.argsort(-scores[:, shortlist], axis=1, kind="stable")]
    ranked = np.take_along_axis(scores, orders, axis=1)
    probabilities = np.exp(model.calibration.log_probabilities(ranked, heard))
    overall = np.exp(model.calibration.log_probabilities(scores, heard))
    nearest = scores.argmax(axis=1)
    # No candidate is surer than the best fit among everyone, whatever weights the calibration has.
    certainty = np.minimum(
        *(model.calibration.certainty(scores, chosen, heard, cues) for chosen in (orders[:, 0], nearest))
    )
    unlike = cues[:, 0] > model.calibration.strangest
    return [
        Verdict(
            order=orders[row],
            probabilities=probabilities[row],
            overall=overall[row],
            certainty=0.0 if unlike[row] else float(certainty[row]),
            nearest=int(nearest[row]),
            trio=bool(cues[row, 1] > LIKELY_TRIO),
            unlike=bool(unlike[row]),
        )
        for row in range(len(scores))
    ]


def too_short(notes: int, seconds: float) -> bool:
    return notes < FEWEST_NOTES or seconds < FEWEST_SECONDS


def sureness(
    model: PerformerModel, verdict: Verdict, *, from_audio: bool = False
) -> tuple[Confidence, float]:
    """The confidence and the certainty, no higher than the model has shown that it can stand by."""
    level = model.calibration.level(verdict.certainty)
    if verdict.order[0] < model.proven and not from_audio:
        return level, verdict.certainty
    return "medium" if level == "high" else level, min(verdict.certainty, UNPROVEN_CERTAINTY)


def doubts(model: PerformerModel, verdict: Verdict, notes: int) -> list[str]:
    """Why the confidence is below `high`, in an archivist's words. They go by the fit among everyone."""
    level, _ = sureness(model, verdict)
    if level == "high":
        return []
    if verdict.unlike:
        return ["Like nobody the model knows: this is unlike any of the music that it was trained on."]
    first = verdict.order[0]
    rival = next(place for place in np.argsort(-verdict.overall, kind="stable") if place != first)
    name, other = model.performers[first], model.performers[rival]
    reasons = []
    if verdict.nearest != first:
        reasons.append(f"The player may be none of the candidates: {other}, who is not one, fits better.")
    else:
        if verdict.overall[rival] > CLOSE * verdict.overall[first]:
            aside = "" if rival in verdict.order else ", who is not a candidate,"
            reasons.append(f"Too close: {name} and {other}{aside} fit almost equally well.")
        if level == "none":
            reasons.append("Like nobody the model knows closely enough to give a name.")
        elif not reasons:
            reasons.append(f"{name} fits best, but a player whom the model does not know could fit as well.")
    if first >= model.proven and level == "medium":
        reasons += withheld(model.folder.manifest)
    performers = model.folder.manifest.performers
    if verdict.trio and (solos := sum("trio" not in performer.contexts for performer in performers)):
        reasons.append(f"This may be a trio, and the model knows {solos} of its performers only from solos.")
    if notes < BRIEF_NOTES:
        reasons.append(f"Little music: only {notes} notes were heard.")
    return reasons
