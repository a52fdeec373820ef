"""Cross-validation, and performers left out in turn to stand for strangers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint_workers.fitting.trials import STRANGER, Trials

FOLDS = 5
STRANGERS = 10  # performers left out in turn
NO_STRANGERS = "With two performers no stranger could be tried: one may be given a name."
Mask = NDArray[np.bool_]
Scoring = Callable[[Any], tuple[Floats, Floats]]  # the scores and cues of one of a validation's inputs
Fitting = Callable[[Mask], Scoring]  # learns from the chosen recordings


@dataclass(frozen=True)
class Validation:
    """Each array and sequence has an entry for each training recording."""

    labels: Ints
    fold: Ints
    conditions: Sequence[Floats]  # of its sample
    inputs: Sequence[Any]  # its sample, in the form that the fits score
    rng: np.random.Generator

    @property
    def performers(self) -> int:
        return int(self.labels.max()) + 1

    def out_of_fold(self, fit: Fitting) -> Trials:
        return Trials.join(
            [t for number in np.unique(self.fold) for t in self._trials(self.fold == number, fit)]
        )

    def with_strangers(self, fit: Fitting, known: Trials) -> Trials:
        # With two performers, leaving one out would leave nothing to choose between.
        left_out = self.rng.permutation(self.performers)[: STRANGERS if self.performers > 2 else 0]
        return Trials.join([known, *(t for one in left_out for t in self._trials(self.labels == one, fit))])

    def limits(self) -> list[str]:
        return [] if self.performers > 2 else [NO_STRANGERS]

    def _trials(self, tested: Mask, fit: Fitting) -> list[Trials]:
        """Of the tested recordings, by a fit to all the others."""
        score, known = fit(~tested), np.isin(np.arange(self.performers), self.labels[~tested])
        trials = []
        for place in np.flatnonzero(tested).tolist():
            (scores, cues), label = score(self.inputs[place]), int(self.labels[place])
            scored = np.where(known, scores, -np.inf), cues
            trials.append(Trials.of(self.conditions[place], scored, label if known[label] else STRANGER))
        return trials
