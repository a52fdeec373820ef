"""Which takes are tested together, and which are learned from. Takes go by their places in the corpus."""

import numpy as np

from pianoprint.arrays import Ints

FOLDS = 5

Split = tuple[Ints, Ints]  # training takes, test takes


def stratified(takes: Ints, players: Ints, pieces: Ints, *, seed: int) -> list[Split]:
    """Five folds, with each player's takes of each piece dealt evenly among them.

    A player with fewer than five takes is missing from some test folds, and never from training.
    """
    shuffled = np.random.default_rng(seed).permutation(takes)
    dealt = shuffled[np.lexsort((pieces[shuffled], players[shuffled]))]
    return _holding_out([dealt[fold::FOLDS] for fold in range(FOLDS)], takes, players)


def one_by_one(takes: Ints, players: Ints) -> list[Split]:
    return _holding_out(list(takes[:, None]), takes, players)


def by_piece(players: Ints, pieces: Ints) -> list[Split]:
    takes = np.arange(len(players))
    return _holding_out([takes[pieces == piece] for piece in np.unique(pieces)], takes, players)


def _holding_out(tests: list[Ints], takes: Ints, players: Ints) -> list[Split]:
    """A take is scored only where training holds its player and someone else."""
    splits = []
    for test in tests:
        train = np.setdiff1d(takes, test)
        scored = test[np.isin(players[test], players[train])]
        if len(scored) and len(np.unique(players[train])) > 1:
            splits.append((train, scored))
    return splits
