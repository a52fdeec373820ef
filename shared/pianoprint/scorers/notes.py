"""The `notes` kind: towers over the notes, and for each tower a direction for every performer."""

from collections.abc import Iterable
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.performance.notes import Performance
from pianoprint.scorers.encoder import Encoder
from pianoprint.store.folder import Arrays, ModelFolder

HEAD = "head.npz"
Floats = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


@dataclass(frozen=True)
class Head:
    """Reads one tower's mean features."""

    project: Floats  # (features, embedding)
    bias: Floats  # (embedding,)
    performers: Floats  # (performers, embedding): each performer's embedding
    weight: Floats  # (): this tower's say among those that heard the recording
    centre: Floats  # (features,): the mean of the training recordings
    whiten: Floats  # (features, features): makes their spread one in every direction

    @classmethod
    def from_arrays(cls, arrays: Arrays, tower: str) -> Self:
        return cls(*(arrays[f"{tower}.{field.name}"].astype(np.float32) for field in fields(cls)))

    def arrays(self, tower: str) -> Arrays:
        return {
            f"{tower}.{field.name}": getattr(self, field.name).astype(np.float16) for field in fields(self)
        }

    def embed(self, features: Floats) -> Floats:
        return unit(features @ self.project + self.bias)

    def similarity(self, features: Floats) -> Floats:
        return self.embed(features) @ self.performers.T

    def cues(self, features: Floats) -> Floats:
        strangeness = np.log(np.mean(((features - self.centre) @ self.whiten) ** 2, axis=1) + 1e-9)
        return np.column_stack((strangeness, 0 * strangeness))


class NotesScorer:
    def __init__(self, encoder: Encoder, heads: dict[str, Head]) -> None:
        self.encoder = encoder
        self.heads = heads

    def listen(self, performance: Performance, bounds: NDArray[np.int64]) -> Floats:
        return self.encoder.listen(performance, bounds)

    def score(self, evidence: Floats) -> Floats:
        return self._mean((head.similarity(mean), say) for head, mean, say in self._towers(evidence))

    def cues(self, evidence: Floats) -> Floats:
        return self._mean((head.cues(mean), say) for head, mean, say in self._towers(evidence))

    def _towers(self, evidence: Floats) -> Iterable[tuple[Head, Floats, Floats]]:
        for name, (mean, heard) in self.encoder.means(evidence).items():
            yield self.heads[name], mean, (heard * self.heads[name].weight)[:, None]

    @staticmethod
    def _mean(opinions: Iterable[tuple[Floats, Floats]]) -> Floats:
        values, says = zip(*opinions, strict=True)
        return np.asarray(sum(map(np.multiply, values, says)) / (sum(says) + 1e-9))


def tower_graphs(folder: ModelFolder) -> dict[str, bytes]:
    files = [name for name in folder.manifest.checksums if name.startswith("tower-")]
    return {name.removeprefix("tower-").removesuffix(".onnx"): folder.read(name) for name in files}


def load(folder: ModelFolder, threads: int) -> NotesScorer:
    graphs, arrays = tower_graphs(folder), folder.arrays(HEAD)
    return NotesScorer(
        Encoder(graphs, threads=threads), {name: Head.from_arrays(arrays, name) for name in graphs}
    )
