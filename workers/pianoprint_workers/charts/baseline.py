"""The plain method that the model must beat: ridge on chord n-grams."""

import numpy as np
from numpy.typing import NDArray
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge

from pianoprint.arrays import Floats
from pianoprint.charts.changes import Changes
from pianoprint_workers.charts.dataset import ChartDataset


def _words(changes: Changes) -> list[str]:
    moves = [f"{step}>{tones}" for step, tones in zip(changes.step, changes.tones, strict=True)]
    chords = [f"{root}:{family}" for root, family in zip(changes.root, changes.family, strict=True)]
    runs = [
        " ".join(row[at : at + n])
        for row in (moves, chords)
        for n in (1, 2, 3)
        for at in range(len(row) - n + 1)
    ]
    return [*runs, f"first {chords[0]}", *(f"end {chord}" for chord in chords[-3:])]


def baseline_scores(dataset: ChartDataset, held: NDArray[np.bool_]) -> dict[str, Floats]:
    """By head, for the charts held out."""
    training, layout = dataset[~held], dataset.layout
    counter = TfidfVectorizer(analyzer=_words, sublinear_tf=True, min_df=2)
    known, asked = counter.fit_transform(training.versions[0]), counter.transform(dataset[held].versions[0])
    scores = {}
    for head, count in layout.outputs.items():
        rows = training.labelled(head)
        labels = training.targets[head][rows]
        truth = layout.year_centre + layout.year_spread * labels if head == "year" else np.eye(count)[labels]
        ridge = Ridge(solver="cholesky", fit_intercept=False).fit(known[rows], truth - truth.mean(axis=0))
        scores[head] = (ridge.predict(asked) + truth.mean(axis=0)).reshape(-1, count)
    return scores
