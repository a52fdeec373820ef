"""The `notes` kind: note towers and counted habits, whose opinions are mixed by how much music was heard."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pianoprint.arrays import Floats, Ints
from pianoprint.models.calibration import conditions
from pianoprint.models.folder import Arrays, ModelFolder
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Scorer
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.linear import CUES, Description, Linear
from pianoprint.scorers.newcomers import NEWCOMERS, Newcomers
from pianoprint.scorers.signatures import GALLERY, Signatures, unit

LINEAR = "linear.npz"
SURELY_SOLO, SURELY_TRIO = 0.5, 0.7  # of the trio cue: nine in ten clips of each lie beyond their own
HEADS = "heads.npz"  # only where the towers were trained on the model's own performers


@dataclass(frozen=True)
class Head:
    """A tower's own classifier."""

    project: Floats  # (features, embedding)
    bias: Floats  # (embedding,)
    performers: Floats  # (performers, embedding): each performer's embedding, of length one

    @classmethod
    def from_arrays(cls, arrays: Arrays, tower: str) -> Self:
        return cls(*(arrays[f"{tower}.{field.name}"].astype(np.float32) for field in fields(cls)))

    def arrays(self, tower: str) -> Arrays:
        return {
            f"{tower}.{field.name}": getattr(self, field.name).astype(np.float16) for field in fields(self)
        }

    def similarity(self, features: Floats) -> Floats:
        return unit(features @ self.project + self.bias) @ self.performers.T


@dataclass(frozen=True)
class Opinions:
    """What the linear weights, and then each tower's head, make of each row of evidence."""

    scores: Floats  # (rows, opinions, performers)
    voices: Floats  # (rows, opinions): from 0 for an opinion that does not count, to 1
    heard: NDArray[Any]  # (rows, conditions)
    cues: Floats

    def mixed(self, mix: Floats) -> Floats:
        say = self.voices * np.exp(self.heard @ mix.T)
        return np.asarray(np.einsum("rop,ro->rp", self.scores, say / say.sum(axis=1, keepdims=True)))


@dataclass(frozen=True)
class Listener:
    """Evidence is the towers' sums, the counts of habits and, where a signature is needed, those of touch."""

    signatures: Signatures
    vocabulary: Vocabulary

    def needs_signature(self) -> bool:
        return True

    def listen(self, performance: Performance, bounds: Ints) -> Any:
        heard = self.signatures.encoder.start(performance, bounds)
        counted = [self.vocabulary, self.signatures.touch] if self.needs_signature() else [self.vocabulary]
        counts = [vocabulary.count(performance, bounds) for vocabulary in counted]
        return _side_by_side(heard(), *counts)

    @property
    def _habits(self) -> slice:
        first = self.signatures.encoder.width
        return slice(first, first + len(self.vocabulary.columns))

    def sums(self, evidence: Any) -> Floats:
        part = evidence[:, : self._habits.start]
        return np.asarray(part.toarray() if sparse.issparse(part) else part)

    def signature(self, evidence: Any) -> Floats:
        return self.signatures.of(self.sums(evidence), evidence[:, self._habits.stop :])

    def describe(self, evidence: Any, *, signature: bool = True) -> Description:
        described = self._unsigned(evidence[:, self._habits])
        return replace(described, signature=self.signature(evidence)) if signature else described

    def _unsigned(self, counts: Any) -> Description:
        return Description(np.zeros((counts.shape[0], 0), np.float32), self.vocabulary.weigh(counts))


@dataclass(frozen=True)
class NotesScorer(Listener, Scorer):
    linear: Linear
    heads: dict[str, Head]
    mix: Floats  # (1 + heads, conditions): the log of each opinion's say
    newcomers: Newcomers | None = None

    def needs_signature(self) -> bool:
        return self.newcomers is not None or bool(len(self.linear.on_signature))

    def score(self, evidence: Any) -> tuple[Floats, Floats]:
        opinions = self.opinions(evidence)
        scored = opinions.mixed(self.mix), opinions.cues
        return self.newcomers.extend(*scored, self.signature(evidence)) if self.newcomers else scored

    def listen_and_score(
        self, performance: Performance, bounds: Ints, blocks: Sequence[Any]
    ) -> tuple[Any, Floats, Floats]:
        """The habits are weighed while the towers are still at work."""
        if self.needs_signature():
            return super().listen_and_score(performance, bounds, blocks)
        heard = self.signatures.encoder.start(performance, bounds)
        counts = self.vocabulary.count(performance, bounds)
        outputs = np.vstack([self.linear.outputs(self._unsigned(block @ counts)) for block in blocks])
        sums = heard()
        opinions = self._opinions(outputs, np.vstack([block @ sums for block in blocks]))
        return _side_by_side(sums, counts), opinions.mixed(self.mix), opinions.cues

    def opinions(self, evidence: Any) -> Opinions:
        outputs = self.linear.outputs(self.describe(evidence, signature=bool(len(self.linear.on_signature))))
        return self._opinions(outputs, self.sums(evidence))

    def _opinions(self, outputs: Floats, sums: Floats) -> Opinions:
        means = self.signatures.encoder.means(sums)
        opinions = [
            outputs[:, :-CUES],
            *(head.similarity(means[name][0]) for name, head in self.heads.items()),
        ]
        # The fine tower learns from no coarse file, and so from no trio of the reference data. It misjudges
        # trios, and falls silent as the playing sounds like one.
        solo = np.clip((SURELY_TRIO - outputs[:, -1]) / (SURELY_TRIO - SURELY_SOLO), 0, 1)
        fine = ((means["fine"][1] > 0.5) * solo).astype(np.float32)
        voices = [
            np.ones_like(fine),
            *(fine if name == "fine" else np.ones_like(fine) for name in self.heads),
        ]
        heard = conditions(means["coarse"][1], 1 - fine)
        return Opinions(np.stack(opinions, axis=1), np.column_stack(voices), heard, outputs[:, -CUES:])

    def arrays(self) -> dict[str, Arrays]:
        """What `load` needs besides the signatures' own files."""
        words = {"columns": self.vocabulary.columns, "rarity": self.vocabulary.rarity}
        heads = {key: array for name, head in self.heads.items() for key, array in head.arrays(name).items()}
        return {LINEAR: {**words, **self.linear.arrays(), "mix": self.mix}} | (
            {HEADS: heads} if heads else {}
        )


def _side_by_side(sums: Floats, *counts: Any) -> Any:
    rows, width = sums.shape
    # Every cell is stored, which is far quicker than looking for the zeros.
    columns, starts = np.arange(width, dtype=np.int32), width * np.arange(rows + 1, dtype=np.int32)
    stored = sparse.csr_array((sums.ravel(), np.tile(columns, rows), starts), shape=sums.shape)
    return sparse.hstack((stored, *counts), format="csr")


def load(folder: ModelFolder, threads: int) -> NotesScorer:
    signatures, arrays = Signatures.load(folder, threads), folder.arrays(LINEAR)
    heads = {}
    if folder.has(HEADS):
        stored = folder.arrays(HEADS)
        heads = {name: Head.from_arrays(stored, name) for name in signatures.encoder.towers}
    vocabulary = Vocabulary(arrays["columns"], arrays["rarity"])
    newcomers = None
    if folder.has(NEWCOMERS):
        newcomers = Newcomers(
            folder.arrays(GALLERY)["signatures"].astype(np.float32), **folder.arrays(NEWCOMERS)
        )
    return NotesScorer(signatures, vocabulary, Linear.from_arrays(arrays), heads, arrays["mix"], newcomers)
