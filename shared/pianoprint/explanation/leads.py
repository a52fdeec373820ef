"""The one scale on which everything is weighed: a performer's lead over the rivals, in log odds."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.model import PerformerModel
from pianoprint.models.calibration import conditions
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence


@dataclass(frozen=True)
class Weigher:
    """Keeps the calibration of the whole recording, so that less music is not in itself a smaller lead."""

    model: PerformerModel
    heard: Floats

    @classmethod
    def of(cls, model: PerformerModel, notes: Performance) -> "Weigher":
        return cls(model, conditions(len(notes), on_grid(notes)))

    def calibrated(self, scores: Floats) -> Floats:
        return self.model.calibration.log_probabilities(scores, self.heard)

    def logits(self, evidence: Evidence) -> Floats:
        """Shape (rows, performers)."""
        return self.calibrated(self.model.scorer.score(evidence)[0])

    def listen(self, notes: Performance) -> Floats:
        """Shape (performers,), from hearing other notes."""
        return np.asarray(self.logits(self.model.scorer.listen(notes, np.array([0, len(notes)])))[0])


@dataclass(frozen=True)
class Contest:
    performer: int
    rivals: Ints

    @classmethod
    def among(cls, performer: int, performers: int) -> "Contest":
        """Against everyone else."""
        return cls(performer, np.delete(np.arange(performers), performer))

    def lead(self, logits: Floats) -> Any:
        """The last axis of the logits is performers, and is dropped."""
        return logits[..., self.performer] - np.logaddexp.reduce(logits[..., self.rivals], axis=-1)
