"""The `multi-input` kind: branches for melody, harmony, rhythm and dynamics, any of which can be masked.

One graph gives the branches' outputs, and a second fuses them under a mask. The branches read either the
paper's four rolls or counted habits.
"""

from abc import abstractmethod
from collections.abc import Collection
from dataclasses import dataclass
from itertools import pairwise, product
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.errors import InputError
from pianoprint.features.habits import Domain
from pianoprint.models.folder import ModelFolder
from pianoprint.models.graphs import Graph
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Evidence, Scorer
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.rolls import CLIP_SECONDS, Network, clips, log_mean, votes, without_cues

BRANCHES, FUSION = "branches.onnx", "fusion.onnx"
VOCABULARY = "vocabulary.npz"  # only where the branches read habits
DOMAINS: tuple[Domain, ...] = get_args(Domain)
MASKS = np.array(list(product((0, 1), repeat=len(DOMAINS))), np.float32)


@dataclass(frozen=True)
class MultiInputScorer(Scorer):
    has_domains = True
    network: Network
    fusion: Network

    @abstractmethod
    def _masked(self, evidence: Evidence, mask: Floats) -> Floats: ...

    @abstractmethod
    def _outputs(self, performance: Performance) -> Floats: ...

    def score(self, evidence: Evidence) -> tuple[Floats, Floats]:
        return without_cues(self.domain_scores(evidence, DOMAINS))

    def domain_scores(self, evidence: Evidence, domains: Collection[Domain]) -> Floats:
        if unknown := sorted(set(domains) - set(DOMAINS)):
            raise InputError(f'No domain "{unknown[0]}". The domains are: {", ".join(DOMAINS)}.')
        return self._masked(evidence, np.array([domain in domains for domain in DOMAINS], np.float32))

    def branches(self, performance: Performance) -> dict[Domain, Floats]:
        """What each branch gives before fusion: a row for each clip or, from habits, one for the whole."""
        return dict(zip(DOMAINS, self._outputs(performance).swapaxes(0, 1), strict=True))


class DomainRollScorer(MultiInputScorer):
    """Evidence holds the clips' probabilities under every mask, since fusing costs next to nothing."""

    resolution = CLIP_SECONDS

    def listen(self, performance: Performance, bounds: Ints) -> Floats:
        def logits(notes: Floats) -> Floats:
            return self.fusion(branches=self.network(notes=notes).repeat(len(MASKS), axis=0), mask=MASKS)

        return votes(performance, bounds, logits)

    def _masked(self, evidence: Floats, mask: Floats) -> Floats:
        return log_mean(
            evidence.reshape(len(evidence), len(MASKS), -1)[:, (mask == MASKS).all(axis=1).argmax()]
        )

    def _outputs(self, performance: Performance) -> Floats:
        return np.concatenate([self.network(notes=clip.notes) for clip in clips(performance)])


@dataclass(frozen=True)
class HabitScorer(MultiInputScorer):
    """Evidence is the counts of habits."""

    vocabulary: Vocabulary

    def listen(self, performance: Performance, bounds: Ints) -> Evidence:
        return self.vocabulary.count(performance, bounds)

    def _masked(self, evidence: Evidence, mask: Floats) -> Floats:
        branches = self._hear(evidence)
        return self.fusion(branches=branches, mask=np.tile(mask, (len(branches), 1)))

    def _outputs(self, performance: Performance) -> Floats:
        return self._hear(self.listen(performance, np.array([0, len(performance)])))

    def _hear(self, evidence: Evidence) -> Floats:
        return np.concatenate([self.network(**row) for row in habit_inputs(self.vocabulary.weigh(evidence))])


def habit_inputs(weighed: Any) -> list[dict[str, NDArray[Any]]]:
    """The graph's inputs for each row. One habit of no weight is added, so that none is empty."""
    return [
        {
            "habits": np.append(weighed.indices[first:last], 0).astype(np.int64),
            "amounts": np.append(weighed.data[first:last], 0).astype(np.float32),
        }
        for first, last in pairwise(weighed.indptr)
    ]


def load(folder: ModelFolder, threads: int) -> MultiInputScorer:
    fusion = Graph(folder.read(FUSION))
    if folder.has(VOCABULARY):
        return HabitScorer(Graph(folder.read(BRANCHES)), fusion, Vocabulary(**folder.arrays(VOCABULARY)))
    return DomainRollScorer(Graph(folder.read(BRANCHES), threads=threads), fusion)
