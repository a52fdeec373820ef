"""The recipe for continuo players: one head for the corpus's own pieces, and one for any other."""

import logging
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import pairwise

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.continuo.corpus import LabelledTake, read_takes
from pianoprint.continuo.griffs import tokens
from pianoprint.continuo.model import (
    BAGS,
    LAYOUT,
    Case,
    Head,
    Layout,
    Piece,
    Record,
    Runs,
    features_of,
    runs_of,
    same_piece,
)
from pianoprint.continuo.storing import holdings
from pianoprint.errors import InputError
from pianoprint.evaluation.scoring import wilson
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card, Figure, Manifest, Performer
from pianoprint_workers.recipes.continuo_heads import Examples, fit_head
from pianoprint_workers.recipes.options import ContinuoOptions
from pianoprint_workers.recipes.provenance import provenance_of
from pianoprint_workers.recipes.run import Run

FOLDS = 5
MOST_WORDS = 4000  # of each bag
FEWEST_OF_A_PIECE = 4  # takes, to standardise within it
_MEASURES = {
    "known-piece": "accuracy on a new take of a known piece",
    "new-piece": "accuracy on a piece left out",
}

log = logging.getLogger(__name__)


def train(run: Run, options: ContinuoOptions) -> tuple[Manifest, dict[str, bytes]]:
    run.report(0.0, stage := "Aligning the takes")
    with run.reading(0.6, stage) as progress:
        corpus = read_takes(run.corpus, limits=run.settings, progress=progress)
    held = holdings(corpus.takes)
    few = [f"{one.name} is left out: a player needs two takes." for one in held if not one.usable]
    for problem in (*corpus.problems, *corpus.warnings, *few):
        log.warning("%s", problem)
    players = {one.name: one for one in held if one.usable}
    if len(players) < 2:
        message = f"Training needs two players with two takes each, and this corpus has {len(players)}."
        raise InputError(" ".join([message, *corpus.problems[:3]]), "too-few-performers")
    takes = [one for one in corpus.takes if one.player in players]
    vocabulary = {bag: _commonest(takes, bag, options.window) for bag in BAGS}
    rows = [
        features_of(one.take, vocabulary, options.window)
        for one in run.counted(takes, 0.6, 0.8, "Finding griffs and touch")
    ]
    blocks = [slice(*ends) for ends in pairwise(np.cumsum([0, *map(len, rows[0])]).tolist())]
    player = np.array([list(players).index(one.player) for one in takes])
    pieces, piece = _pieces(takes)
    features = np.array([np.concatenate(row) for row in rows])
    examples = Examples(features, blocks, player, np.full(len(takes), -1), len(players), 0)

    run.report(0.8, "Cross-validating")
    heads: dict[Case, tuple[Head, Record]] = {"new-piece": fit_head(examples, piece % (2 * FOLDS))}
    known = [
        p
        for p in range(len(pieces))
        if (piece == p).sum() >= FEWEST_OF_A_PIECE and len(set(player[piece == p])) > 1
    ]
    within = np.isin(piece, known)
    if np.bincount(player[within], minlength=len(players)).min() < 2:
        known = []  # a player who has not played them could never be named in them
    else:
        examples = replace(examples, piece=np.searchsorted(known, piece), pieces=len(known)).only(within)
        heads["known-piece"] = fit_head(examples, _stratified(examples, options.seed))

    records = {case: record for case, (_, record) in heads.items()}
    layout = Layout(
        window=options.window, vocabulary=vocabulary, pieces=[pieces[p] for p in known], records=records
    )
    files = {f"{case}.npz": array_bytes(asdict(head)) for case, (head, _) in heads.items()}
    provenance = provenance_of("continuo", options, corpus.sha256)
    manifest = Manifest(
        kind="continuo",
        performers=[Performer.model_validate(dict(one)) for one in players.values()],
        card=_card(layout, player, len(pieces), few),
        provenance=provenance,
    )
    return manifest, files | {LAYOUT: layout.model_dump_json().encode()}


def _commonest(takes: Sequence[LabelledTake], bag: str, window: float) -> list[str]:
    users = Counter(word for one in takes for word in sorted(set(tokens(one.take, bag, window=window))))
    return [word for word, count in users.most_common(MOST_WORDS) if count > 1]


def _pieces(takes: Sequence[LabelledTake]) -> tuple[list[Piece], Ints]:
    """By their bass lines, so that a piece under two names or in two keys is left out as one."""
    pieces: list[Piece] = []
    lines: list[Runs] = []
    places = []
    for one in takes:
        line = runs_of(pitches := one.take.bass.pitch.tolist())
        if (place := same_piece(line, lines)) is None:
            place = len(lines)
            lines.append(line)
            pieces.append(Piece(name=one.piece, pitches=pitches))
        places.append(place)
    return pieces, np.array(places)


def _stratified(examples: Examples, seed: int) -> Ints:
    """Dealt out in turn, which works with fewer takes of a player than there are folds."""
    shuffle = np.random.default_rng(seed).random(len(examples.player))
    return np.asarray(np.lexsort((shuffle, examples.piece, examples.player)).argsort() % FOLDS)


def _card(layout: Layout, player: Ints, pieces: int, limits: list[str]) -> Card:
    figures = [
        Figure(
            name=_MEASURES[case],
            value=one.right / one.takes,
            count=one.takes,
            interval=wilson(one.right, one.takes),
        )
        for case, one in sorted(layout.records.items())
        if one.takes
    ]
    guessing = np.bincount(player).max() / len(player)
    figures.append(
        Figure(name="accuracy of always naming the commonest player", value=guessing, count=len(player))
    )
    limits = [
        "It chooses among its own players, and cannot tell that a take is by someone else.",
        "Touch also reflects the instrument and the day. Where each player had their own, the figures "
        "flatter it.",
        *(
            f"For a {case.replace('-', ' ')} it gives no name: cross-validation does not show that it can."
            for case, record in layout.records.items()
            if not record.levels
        ),
        *limits,
    ]
    description = (
        f"Tells {player.max() + 1} continuo players apart by griffs and touch. "
        f"Takes: {len(player):,}. Pieces: {pieces:,}."
    )
    return Card(description=description, figures=figures, limits=limits)
