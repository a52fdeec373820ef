"""Fits linear branches, one for each domain, on the habits that belong to that domain alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.features.habits import GRID_FAMILIES, habits
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.multi_input import DOMAINS
from pianoprint_workers.fitting.ridge import (
    balanced_targets,
    choose_vocabulary,
    gram_of,
    solve_dual,
    whole_rows,
)

HABITS = 70_000  # before those that mix domains are dropped; twice as many gain nothing
# These were chosen on whole albums held out of the training recordings of the paper's twenty.
GRID_SAYS = (0.5, 0.25, 0.25, 0.0)  # of melody, harmony, rhythm and dynamics
TOUCH_SAYS = (0.0, 0.0, 0.5, 0.5)
TOUCH_SCALE = 0.25  # the scores from touch against those from the grid
PENALTY = 0.03
BALANCE = 0.45  # how far the targets even out the performers' numbers of recordings


def domain_vocabulary(performances: Sequence[Performance]) -> tuple[Vocabulary, Ints]:
    """The habits that keep to one domain, and each one's place in DOMAINS."""
    every = choose_vocabulary(performances, most=HABITS, touch=True)
    places = [DOMAINS.index(family.domain) if family.domain else -1 for family in habits(performances[0])]
    domains = np.array(places)[every.families]
    pure = domains >= 0
    return Vocabulary(every.columns[pure], every.rarity[pure]), domains[pure]


class BranchRidge:
    """Two ridge regressions with no intercept, so that a masked or silent branch adds nothing.

    Touch is fitted apart, on the takes that have it. Fitted together, having any touch at all would count for
    whoever has few coarse takes.
    """

    def __init__(
        self, takes: Sequence[Performance], labels: Ints, vocabulary: Vocabulary, domains: Ints
    ) -> None:
        self._rows, self._labels = vocabulary.weigh(whole_rows(vocabulary.count, takes)), labels
        touch, fine = vocabulary.families >= GRID_FAMILIES, np.array([not on_grid(take) for take in takes])
        self._parts: list[tuple[Any, Floats, Floats]] = []
        for columns, says, heard, scale in (
            (~touch, GRID_SAYS, np.ones_like(fine), 1),
            (touch, TOUCH_SAYS, fine, TOUCH_SCALE),
        ):
            families = [
                len(set(vocabulary.families[columns & (domains == place)])) for place in range(len(says))
            ]
            say = (columns * (says / np.maximum(families, 1))[domains]).astype(np.float32)
            gram = gram_of((self._rows * np.sqrt(say)).tocsc()[:, np.flatnonzero(say)])
            self._parts.append((heard, gram, scale * say))

    def fit(self, chosen: NDArray[np.bool_], recordings: Ints) -> Floats:
        """Weights (habits, performers) from the chosen takes. `recordings` is how many each performer has."""
        weights = np.zeros((self._rows.shape[1], len(recordings)), np.float32)
        for heard, gram, say in self._parts:
            if len(rows := np.flatnonzero(chosen & heard)):
                targets = balanced_targets(self._labels[rows], recordings, BALANCE)
                dual = solve_dual(
                    gram[np.ix_(rows, rows)].astype(float), targets - targets.mean(axis=0), PENALTY
                )
                weights += say[:, None] * (self._rows[rows].T @ dual.astype(np.float32))
        return weights
