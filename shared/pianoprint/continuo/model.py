"""A model of continuo players: linear scores over a take's griffs, intervals and touch."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np
from pydantic import BaseModel, Field

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.answer import Confidence
from pianoprint.continuo.griffs import tokens
from pianoprint.continuo.take import BassLine, Take
from pianoprint.continuo.touch import touch_of
from pianoprint.models.family import Family
from pianoprint.models.folder import ModelFolder, running

LAYOUT = "players.json"
BAGS = ("intervals", "griffs", "bigrams")
SAME_PIECE = 0.8  # the share of four-step runs that two bass lines have in common; editions differ a little
FURTHEST = 4.0  # standard deviations, so that one odd measure cannot decide

Case = Literal["known-piece", "new-piece"]
Runs = frozenset[tuple[int, ...]]


class Record(BaseModel):
    """How a head did on takes that it had not learned from."""

    right: int
    takes: int
    levels: dict[Confidence, float] = Field(description="The least probability for each level it has earned.")


class Piece(BaseModel):
    name: str
    pitches: list[int]


class Layout(BaseModel):
    format_version: Literal[1] = 1
    window: float = Field(gt=0)
    vocabulary: dict[str, list[str]]
    pieces: list[Piece]  # those with enough takes to standardise within
    records: dict[Case, Record]


@dataclass(frozen=True)
class Head:
    """`centre` and `spread` have a row for each piece, and a last one for the whole corpus."""

    centre: Floats
    spread: Floats
    weights: Floats  # (features, players)
    bias: Floats  # (players,)

    def standardised(self, features: Floats, piece: int | Ints) -> Floats:
        """A measure that a take does not allow, such as the spread of no chords, counts as average."""
        apart = np.nan_to_num((features - self.centre[piece]) / self.spread[piece])
        return np.asarray(np.clip(apart, -FURTHEST, FURTHEST))


def features_of(take: Take, vocabulary: Mapping[str, Sequence[str]], window: float) -> list[Floats]:
    """A block for each bag, then touch. The root of a token's share does not grow with the take's length."""
    blocks = []
    for bag, words in vocabulary.items():
        counts = Counter(tokens(take, bag, window=window))
        blocks.append(np.sqrt(np.array([counts[word] for word in words], float) / max(counts.total(), 1)))
    return [*blocks, np.asarray(touch_of(take), float)]


def runs_of(pitches: Sequence[int]) -> Runs:
    steps = np.diff(pitches).tolist()
    return frozenset(tuple(steps[first : first + 4]) for first in range(max(len(steps) - 3, 1)))


def same_piece(line: Runs, known: Sequence[Runs]) -> int | None:
    """Which of the known bass lines this is, in any key."""
    shares = [len(line & other) / len(line | other) for other in known]
    return int(np.argmax(shares)) if max(shares, default=0) >= SAME_PIECE else None


def softmax(scores: Floats) -> Floats:
    odds = np.exp(scores - scores.max(axis=-1, keepdims=True))
    return np.asarray(odds / odds.sum(axis=-1, keepdims=True))


class PlayerModel:
    """Safe to share between threads."""

    family: ClassVar[Family] = "continuo"

    def __init__(self, name: str, folder: ModelFolder) -> None:
        self.name = name
        self.folder = folder
        self.version = folder.version
        self.players = [player.name for player in folder.manifest.performers]
        self.layout = Layout.model_validate_json(folder.read(LAYOUT))
        self._heads = {case: Head(**folder.arrays(f"{case}.npz")) for case in self.layout.records}
        self._lines = [runs_of(piece.pitches) for piece in self.layout.pieces]

    def piece_of(self, bass: BassLine) -> int | None:
        return same_piece(runs_of(bass.pitch.tolist()), self._lines)

    def predict(self, take: Take, piece: int | None) -> tuple[Floats, Record]:
        """Each player's probability, and the record of the head that gave them."""
        case: Case = "new-piece" if piece is None else "known-piece"
        with running():
            head = self._heads[case]
            features = np.concatenate(features_of(take, self.layout.vocabulary, self.layout.window))
            scores = head.standardised(features, -1 if piece is None else piece) @ head.weights
            return softmax(scores + head.bias), self.layout.records[case]
