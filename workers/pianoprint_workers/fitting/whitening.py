"""Fits the whitening that makes signatures, and the gallery of performers' signatures."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.models.folder import Arrays
from pianoprint.performance.notes import Performance
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.encoder import Encoder
from pianoprint.scorers.signatures import unit
from pianoprint_workers.fitting.ridge import choose_vocabulary, whole_rows

TOUCH_HABITS, TOUCH_DIRECTIONS = 1500, 80
SHRINKAGE = 0.4  # of the mean variance: directions that barely vary in the corpus are not trusted


def tower_whitening(encoder: Encoder, sums: Floats, labels: Ints) -> Arrays:
    """Even out how one performer's recordings differ, so that what is left tells performers apart."""
    arrays: dict[str, Floats] = {}
    for tower, (means, notes) in encoder.means(sums).items():
        centre, variance, directions = _variation(means, notes > 0.5, labels)
        matrix = directions / np.sqrt(variance + SHRINKAGE * variance.mean() + 1e-6)
        arrays |= {f"{tower}.centre": centre, f"{tower}.matrix": matrix.astype(np.float16)}
    return arrays


def touch_whitening(performances: Sequence[Performance], labels: Ints) -> Arrays:
    """The same for habits of touch. They are many, so only the directions that vary most are kept."""
    columns = choose_vocabulary(performances, most=TOUCH_HABITS, grid=False, touch=True).columns
    vocabulary = Vocabulary(columns, np.ones(len(columns), np.float32))
    weighed = vocabulary.weigh(whole_rows(vocabulary.count, performances)).toarray()
    centre, variance, directions = _variation(weighed, weighed.any(axis=1), labels)
    usual = variance.sum() / max(1, len(variance))
    return {
        "touch.columns": columns,
        "touch.centre": centre,
        "touch.directions": directions[:, -TOUCH_DIRECTIONS:].astype(np.float16),
        "touch.damping": (1 - np.sqrt(usual / (variance[-TOUCH_DIRECTIONS:] + usual))).astype(np.float32),
    }


def _variation(rows: Floats, heard: NDArray[np.bool_], labels: Ints) -> tuple[Floats, Floats, Floats]:
    """The centre of the rows heard, and their variances and directions within a performer, least first."""
    heard = heard if heard.any() else ~heard
    within, own = rows[heard].astype(np.float64), labels[heard]
    for label in np.unique(own):
        within[own == label] -= within[own == label].mean(axis=0)
    variance, directions = np.linalg.eigh(within.T @ within / len(within))
    return rows[heard].mean(axis=0), variance.clip(min=1e-9).astype(np.float32), directions.astype(np.float32)


def gallery(signatures: Floats, labels: Ints, performers: int) -> Arrays:
    """Each performer's mean signature."""
    means = np.eye(performers, dtype=np.float32)[labels].T @ signatures
    return {"signatures": unit(means).astype(np.float16)}
