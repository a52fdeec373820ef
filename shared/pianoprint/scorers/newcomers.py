"""Performers who were enrolled after training, and are known only by their mean signature."""

from dataclasses import dataclass

import numpy as np

from pianoprint.arrays import Floats

NEWCOMERS = "newcomers.npz"


@dataclass(frozen=True)
class Newcomers:
    gallery: Floats  # (performers, signature): those trained on, and then the newcomers
    slope: Floats  # (newcomers,): the model's score for a unit of likeness
    handicap: Floats  # (newcomers,): the likeness that a newcomer must have to spare
    oddness: Floats  # (newcomers,): how far their own music lies outside the training corpus

    def extend(self, scores: Floats, cues: Floats, signatures: Floats) -> tuple[Floats, Floats]:
        """Add the newcomers' scores. The others' stay as they were, and so does their order."""
        likeness = signatures @ self.gallery.T
        known, new = np.hsplit(likeness, [scores.shape[1]])
        added = scores.mean(axis=1, keepdims=True) + self.slope * (
            new - known.mean(axis=1, keepdims=True) - self.handicap
        )
        cues = cues.copy()
        cues[:, 0] -= (added.max(axis=1) > scores.max(axis=1)) * self.oddness[added.argmax(axis=1)]
        return np.hstack((scores, added)), cues
