"""The bag-of-features scorer. Its evidence is counts; its graph weighs and classifies them."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from pianoprint.arrays import Floats, Ints
from pianoprint.features.bag import bag_of
from pianoprint.features.usage import key_columns
from pianoprint.models.folder import ModelFolder
from pianoprint.models.graphs import Graph
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence, Scorer

GRAPH, VOCABULARY = "classifier.onnx", "vocabulary.npz"
ROWS = 64  # made dense at a time: a ten-hour tape has 1,200, of 20,000 columns each


@dataclass(frozen=True)
class BagCounter:
    keys: Ints  # sorted
    diatonic: bool

    def listen(self, performance: Performance, bounds: Ints) -> Evidence:
        """An occurrence belongs to the passage in which it begins."""
        found = bag_of(performance, diatonic=self.diatonic)
        column = key_columns(self.keys, found.key)
        kept = column >= 0
        passage = np.searchsorted(performance.onset[bounds[1:-1]], found.start[kept], side="right")
        ones = np.ones(len(passage), np.float32)
        return sparse.csr_array((ones, (passage, column[kept])), shape=(len(bounds) - 1, len(self.keys)))


@dataclass(frozen=True)
class BagScorer(BagCounter, Scorer):
    graph: Graph

    def score(self, evidence: Evidence) -> tuple[Floats, Floats]:
        blocks = (evidence[first : first + ROWS] for first in range(0, evidence.shape[0], ROWS))
        dense = (block.toarray() if sparse.issparse(block) else block for block in blocks)
        scores = np.vstack([self.graph(counts=np.asarray(block, np.float32)) for block in dense])
        return scores, np.zeros((len(scores), 2), np.float32)


def load(folder: ModelFolder, threads: int) -> BagScorer:
    vocabulary = folder.arrays(VOCABULARY)
    return BagScorer(vocabulary["keys"], bool(vocabulary["diatonic"]), Graph(folder.read(GRAPH)))
