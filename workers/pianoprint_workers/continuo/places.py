"""Where in a score the players differ: their griffs at each note, and how well a few notes name them."""

from collections.abc import Sequence

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.continuo.corpus import LabelledTake
from pianoprint.continuo.findings import Note, Piece, tally
from pianoprint.continuo.griffs import griffs_of
from pianoprint_workers.continuo.folds import Split, stratified
from pianoprint_workers.continuo.kernels import predict

SEGMENTS = (1, 2, 4, 8)  # bass notes


def notes_of(takes: Sequence[LabelledTake], *, window: float) -> list[Note]:
    """The griffs at each note, from the takes of one piece."""
    bass, players = takes[0].take.bass, [take.player for take in takes]
    columns = zip(*(griffs_of(take.take, window=window) for take in takes), strict=True)
    return [
        Note(
            number=place + 1,
            score_note=bass.ids[place],
            bar=bass.bar[place],
            pitch=int(bass.pitch[place]),
            griffs=tally(zip(players, griffs, strict=True)),
        )
        for place, griffs in enumerate(columns)
    ]


def study_piece(takes: Sequence[LabelledTake], *, window: float, seed: int, lengths: Sequence[int]) -> Piece:
    """Five-fold accuracy of a linear SVM on the griffs of every run of notes of each length."""
    notes = notes_of(takes, window=window)
    names, players = np.unique([take.player for take in takes], return_inverse=True)
    splits = stratified(np.arange(len(takes)), players, np.zeros_like(players), seed=seed)
    numbers = {"": 0}
    griffs = np.array(
        [[numbers.setdefault(g, len(numbers)) for g in griffs_of(t.take, window=window)] for t in takes]
    )
    segments = {}
    for length in lengths:
        if not splits or length > len(notes):
            continue
        starts = range(len(notes) - length + 1)
        segments[length] = [_accuracy(griffs[:, first : first + length], players, splits) for first in starts]
        for place, note in enumerate(notes):
            note.accuracy[length] = float(np.mean(segments[length][max(place - length + 1, 0) : place + 1]))
    return Piece(name=takes[0].piece, takes=len(takes), players=len(names), notes=notes, segments=segments)


def _accuracy(griffs: Ints, players: Ints, splits: list[Split]) -> float:
    kinds = np.setdiff1d(griffs, [0])
    counts = (griffs[:, :, None] == kinds).sum(axis=1, dtype=np.float64)
    gram = counts @ counts.T
    right = [
        predict(gram[np.ix_(train, train)], gram[np.ix_(test, train)], players[train]) == players[test]
        for train, test in splits
    ]
    return float(np.concatenate(right).mean())
