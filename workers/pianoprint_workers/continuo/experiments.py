"""The paper's experiments on a corpus of takes, and the harder one of a piece left out whole."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from threadpoolctl import threadpool_limits

from pianoprint.arrays import Floats
from pianoprint.continuo.corpus import LabelledTake, Takes
from pianoprint.continuo.findings import KERNELS, STUDIED, Findings, Focus, Result
from pianoprint.continuo.griffs import REPRESENTATIONS, WINDOW, tokens
from pianoprint.continuo.touch import touch_among
from pianoprint.errors import InputError
from pianoprint_workers.continuo import folds
from pianoprint_workers.continuo.kernels import Bag, Joined, Space, Touch, predict
from pianoprint_workers.continuo.places import SEGMENTS, study_piece


def study(
    corpus: Takes,
    *,
    window: float = WINDOW,
    kernels: Sequence[str] = ("linear",),
    everything: bool = False,
    segments: Sequence[int] = SEGMENTS,
    shuffled: bool = False,
    seed: int = 0,
    say: Callable[[str], object] = lambda _: None,
) -> Findings:
    """`everything` adds every kernel, the player-focused test and the segments. `say` hears of each step."""
    takes = _shuffled(corpus.takes, seed) if shuffled else corpus.takes
    # The matrices are small, and threads only wait for each other over them.
    with threadpool_limits(1):
        trials = Trials(takes, window=window, seed=seed)
        findings = Findings(
            sha256=corpus.sha256,
            takes=len(takes),
            players=trials.player_names,
            window=window,
            seed=seed,
            shuffled=shuffled,
            results=[r for name in STUDIED for r in trials.results(name, KERNELS if everything else kernels)],
            problems=corpus.problems,
            warnings=corpus.warnings,
        )
        if everything:
            say("Testing each player's takes one by one")
            findings.focus = [focus for name in STUDIED for focus in trials.focus(name)]
            for piece, places in trials.of_piece.items():
                say(f"Testing the segments of {piece}")
                own = [takes[place] for place in places]
                findings.pieces.append(study_piece(own, window=window, seed=seed, lengths=segments))
    return findings


class Trials:
    """A corpus in every representation, with its splits."""

    def __init__(self, takes: Sequence[LabelledTake], *, window: float, seed: int) -> None:
        self.player_names = sorted({take.player for take in takes})
        self.players = np.array([self.player_names.index(take.player) for take in takes], np.int64)
        names = sorted({take.piece for take in takes})
        pieces = np.array([names.index(take.piece) for take in takes], np.int64)
        self.of_piece = {name: np.flatnonzero(pieces == place) for place, name in enumerate(names)}
        self.all = np.arange(len(takes))

        self.overall = folds.stratified(self.all, self.players, pieces, seed=seed)
        if not self.overall:
            raise InputError(
                f"Players cannot be told apart from {len(takes)} usable takes by {len(self.player_names)} "
                "players. Give at least two players, with two different takes each.",
                "too-few-takes",
            )
        self.left_out = folds.by_piece(self.players, pieces)
        self.within = {
            name: folds.stratified(places, self.players, pieces, seed=seed)
            for name, places in self.of_piece.items()
        }

        self.bags = {name: [tokens(t.take, name, window=window) for t in takes] for name in REPRESENTATIONS}
        self.spaces: dict[str, Space] = {name: Bag(bags) for name, bags in self.bags.items()}
        groups = [own.tolist() for own in self.of_piece.values()]
        touches = [
            touch_among([takes[p].take for p in own], [takes[p].pedals for p in own]) for own in groups
        ]
        self.spaces["touch"] = Touch(np.vstack(touches)[np.argsort(np.concatenate(groups))])
        self.spaces["griffs+touch"] = Joined(self.spaces["griffs"], self.spaces["touch"])

    def results(self, representation: str, kernels: Sequence[str]) -> list[Result]:
        overall = self._right(representation, self.overall, kernels)
        left_out = self._right(representation, self.left_out, kernels)
        within = {
            piece: self._right(representation, splits, kernels) for piece, splits in self.within.items()
        }
        # Where nobody plays a piece twice, five folds would train on everyone's take of it but the player's.
        repeated = any(self.within.values()) or not self.left_out
        headline = overall if repeated else left_out
        bags = self.bags.get(representation)
        sizes = (
            {p: len({w for t in own for w in bags[t]}) for p, own in self.of_piece.items()} if bags else {}
        )
        return [
            Result(
                representation=representation,
                kernel=kernel,
                accuracy=float(np.nanmean(headline[place])),
                test="five-fold" if repeated else "piece-left-out",
                tested=int(np.isfinite(headline[place]).sum()),
                chance=1 / len(self.player_names),
                five_fold=_share(overall[place]),
                piece_left_out=_share(left_out[place]),
                five_fold_by_piece={piece: _share(right[place]) for piece, right in within.items()},
                left_out_by_piece={
                    piece: _share(left_out[place, own]) for piece, own in self.of_piece.items()
                },
                vocabulary=len(set().union(*bags)) if bags else None,
                vocabulary_by_piece=sizes,
            )
            for place, kernel in enumerate(kernels)
        ]

    def focus(self, representation: str) -> list[Focus]:
        found = []
        for piece, takes in (*self.of_piece.items(), (None, self.all)):
            [right] = self._right(representation, folds.one_by_one(takes, self.players), ["linear"])
            for place, player in enumerate(self.player_names):
                own = right[(self.players == place) & np.isfinite(right)]
                if len(own):
                    counts = {"right": int(own.sum()), "tested": len(own)}
                    found.append(Focus(representation=representation, player=player, piece=piece, **counts))
        return found

    def _right(self, representation: str, splits: list[folds.Split], kernels: Sequence[str]) -> Floats:
        """Shape (kernels, takes): 1 where the player was named, 0 where not, NaN for a take not tested."""
        right = np.full((len(kernels), len(self.players)), np.nan)
        for train, test in splits:
            known = self.players[train]
            products = self.spaces[representation].products(train, test, known)
            for place, kernel in enumerate(kernels):
                right[place, test] = predict(*products.kernel(kernel), known) == self.players[test]
        return right


def _share(right: Floats) -> float | None:
    return float(np.nanmean(right)) if np.isfinite(right).any() else None


def _shuffled(takes: list[LabelledTake], seed: int) -> list[LabelledTake]:
    """The names dealt out afresh within each piece, so that every count stays as it was."""
    rng, shuffled = np.random.default_rng([seed, 1]), []
    for piece in sorted({take.piece for take in takes}):
        own = [take for take in takes if take.piece == piece]
        others = rng.permutation(len(own))
        shuffled += [replace(take, player=own[other].player) for take, other in zip(own, others, strict=True)]
    return shuffled
