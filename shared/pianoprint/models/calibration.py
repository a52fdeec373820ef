"""Turns a model's scores into probabilities and a confidence, by how much music was heard."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel, Field

from pianoprint.arrays import Floats, Ints
from pianoprint.models.confidence import Confidence

TYPICAL_NOTES = 1000
FEWEST_NOTES = 40  # about four bars; below this no calibration has been measured
MOST_NOTES = 4000  # more music than this is no longer new evidence: it is the same piano on the same day


def conditions(notes: ArrayLike, coarse: ArrayLike) -> Floats:
    """What is known of each hearing besides its scores: shape (hearings, 4)."""
    amount = np.log(np.clip(np.atleast_1d(notes), FEWEST_NOTES, MOST_NOTES) / TYPICAL_NOTES)
    return np.column_stack((np.ones_like(amount), amount, amount**2, np.broadcast_to(coarse, amount.shape)))


def signs(scores: Floats, chosen: Ints, heard: Floats, cues: Floats) -> Floats:
    """The signs that the chosen performer of each hearing is the right one: shape (hearings, 10).

    The lead is over every performer the model knows, so a shortlist cannot make a poor match look good.
    """
    rows = np.arange(len(scores))
    others = scores.copy()
    others[rows, chosen] = -np.inf
    match = scores[rows, chosen]
    lead = match - others.max(axis=1)
    return np.column_stack((heard, match, lead, match * heard[:, 1], lead * heard[:, 1], cues))


class Calibration(BaseModel):
    sharpness: list[float] = Field(
        description="Weights on the conditions: the log of the scores' multiplier."
    )
    trust: list[float] = Field(description="Weights on the signs: the log odds that the answer is right.")
    high: float = Field(description="The least certainty for this level.")
    medium: float
    low: float
    strangest: float = Field(description="Music stranger than this is unlike the training corpus.")

    def log_probabilities(self, scores: Floats, heard: Floats) -> Floats:
        """Among the performers scored, supposing that the player is one of them."""
        logits = scores * np.exp(heard @ self.sharpness)[:, None]
        logits -= logits.max(axis=1, keepdims=True)
        return np.asarray(logits - np.log(np.exp(logits).sum(axis=1, keepdims=True)))

    def certainty(self, scores: Floats, chosen: Ints, heard: Floats, cues: Floats) -> Floats:
        """The chance that each chosen performer is right, allowing that the player may be a stranger."""
        odds = signs(scores, chosen, heard, cues) @ self.trust
        among_known = np.exp(self.log_probabilities(scores, heard)[np.arange(len(scores)), chosen])
        return np.asarray(np.minimum((1 + np.tanh(odds / 2)) / 2, among_known))

    def level(self, certainty: float) -> Confidence:
        if certainty >= self.high:
            return "high"
        if certainty >= self.medium:
            return "medium"
        return "low" if certainty >= self.low else "none"
