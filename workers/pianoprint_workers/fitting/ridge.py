"""Ridge regression from descriptions to performers, solved through the recordings' similarities.

There are far fewer recordings than habits, and the similarities serve every fold, so a refit takes moments.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import linalg, sparse

from pianoprint.arrays import Floats, Ints
from pianoprint.features.habits import FAMILY_BITS, GRID_FAMILIES, habit_columns
from pianoprint.performance.notes import Performance
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.linear import Description, Linear

PENALTY, BALANCE = 0.05, 0.5
COLUMNS_AT_ONCE = 4096


@dataclass(frozen=True)
class Emphasis:
    """How much each part of a description counts."""

    signature: float
    grid: float  # habits that a coarse transcription keeps
    touch: float  # fine timing and velocity


def choose_vocabulary(
    performances: Iterable[Performance], *, most: int, touch: bool, grid: bool = True
) -> Vocabulary:
    """The habits found in the most recordings. Labels play no part in the choice."""
    spread, recordings = np.zeros(0, np.int64), 0
    for performance in performances:
        found, _ = habit_columns(performance, touch=touch)
        if (lacking := int(found.max(initial=0)) + 1 - len(spread)) > 0:
            spread = np.pad(spread, (0, lacking))
        spread[found] += 1  # once for each column, however often it is in the index
        recordings += 1
    if not grid:
        spread[: GRID_FAMILIES << FAMILY_BITS] = 0
    shared = np.flatnonzero(spread >= 2)
    columns = np.sort(shared[np.argsort(-spread[shared], kind="stable")[:most]])
    return Vocabulary(columns.astype(np.int32), (1 + np.log(recordings / spread[columns])).astype(np.float32))


def whole_rows(count: Callable[[Performance, Ints], Any], performances: Iterable[Performance]) -> Any:
    """One sparse row for the whole of each performance."""
    return sparse.vstack([count(notes, np.array([0, len(notes)])) for notes in performances], format="csr")


def balanced_targets(labels: Ints, recordings: Ints, balance: float) -> Floats:
    """One-hot rows, on one scale whatever the size of the corpus.

    `balance`, from 0 to 1, is how far they even out `recordings`, the number that each performer has.
    """
    return np.diag((np.median(recordings[recordings > 0]) / recordings.clip(min=1)) ** balance)[labels]


def solve_dual(gram: Floats, targets: Floats, penalty: float) -> Floats:
    """Each row's share in the weights of ridge regression, at the precision of `gram`."""
    system = linalg.cho_factor(gram + penalty * np.eye(len(gram), dtype=gram.dtype))
    return np.asarray(linalg.cho_solve(system, targets.astype(gram.dtype)))


def stacked(descriptions: Sequence[Description]) -> Description:
    habits = sparse.vstack([description.habits for description in descriptions], format="csr")
    return Description(np.vstack([description.signature for description in descriptions]), habits)


class Ridge:
    """`rows` describes each recording once; `labels` are performers' places; `trio` marks trios."""

    def __init__(
        self, rows: Description, vocabulary: Vocabulary, labels: Ints, trio: NDArray[np.bool_]
    ) -> None:
        self._rows, self._labels, self._trio = rows, labels, trio
        self._touch = vocabulary.families >= GRID_FAMILIES
        self._families = [max(1, len(set(vocabulary.families[part]))) for part in (~self._touch, self._touch)]
        by_column = rows.habits.tocsc()
        grid, touch = (gram_of(by_column[:, np.flatnonzero(part)]) for part in (~self._touch, self._touch))
        self._similarities = (rows.signature @ rows.signature.T, grid, touch)

    def fit(
        self, chosen: NDArray[np.bool_], emphasis: Emphasis, *, performers: int, blind: float = 0
    ) -> Linear:
        """Weights from the chosen rows.

        `blind`, from 0 to 1, is how far to keep trio playing from counting for whoever has trio recordings.
        """
        total = emphasis.signature + emphasis.grid + emphasis.touch
        says = np.array([emphasis.signature, emphasis.grid, emphasis.touch]) / total / [1, *self._families]
        gram = sum(
            say * part[np.ix_(chosen, chosen)] for say, part in zip(says, self._similarities, strict=True)
        )
        assert isinstance(gram, np.ndarray)
        to_mean, trio, labels = gram.mean(axis=0), self._trio[chosen], self._labels[chosen]
        targets = balanced_targets(labels, np.bincount(labels, minlength=performers).clip(min=1), BALANCE)
        overall = targets.mean(axis=0)
        for context in (trio, ~trio):
            if context.any():
                targets[context] -= overall + blind * (targets[context].mean(axis=0) - overall)
        gram += to_mean.mean() - to_mean - to_mean[:, None]
        solved = solve_dual(gram, np.column_stack((targets, trio - trio.mean())), PENALTY)
        # Strangeness is distance from the mean recording: one more linear output.
        dual = np.insert(solved, performers, -1 / len(gram), axis=1).astype(np.float32)
        bias = np.r_[np.zeros(performers + 1), trio.mean()] - np.insert(to_mean @ solved, performers, 0)
        on_habits = (self._rows.habits[chosen].T @ dual) * says[1 + self._touch][:, None]
        on_signature = says[0] * self._rows.signature[chosen].T @ dual
        return Linear(*(np.asarray(part, np.float32) for part in (on_signature, on_habits, bias)))


def gram_of(by_column: Any) -> Floats:
    """The dot product of each pair of rows of a sparse matrix."""
    gram = np.zeros((by_column.shape[0],) * 2, np.float32)
    for first in range(0, by_column.shape[1], COLUMNS_AT_ONCE):
        block = by_column[:, first : first + COLUMNS_AT_ONCE].toarray()
        gram += block @ block.T
    return gram
