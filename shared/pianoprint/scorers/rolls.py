"""The `rolls` kind: a network hears each 30 s as a piano roll, and the clips' probabilities are averaged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from pianoprint.arrays import Floats, Ints
from pianoprint.features.slots import onset_slots
from pianoprint.models.folder import ModelFolder
from pianoprint.models.graphs import Graph
from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Scorer
from pianoprint.scorers.linear import CUES

NETWORK = "network.onnx"
CLIP_SLOTS = 300
CLIP_SECONDS = CLIP_SLOTS * ONSET_GRID  # a network on rolls gives one opinion of a whole clip
MOST_NOTES = 4096  # in a clip: no one plays more, and a network's memory grows with them
Network = Callable[..., NDArray[Any]]  # a graph or, before it is exported, the torch network


@dataclass(frozen=True)
class Clip:
    notes: NDArray[np.float32]  # (1, notes, 4), timed from the clip's start
    own: slice  # the notes that no earlier clip has heard
    share: float  # of the clip's vote, for each of those


def clips(performance: Performance) -> Iterator[Clip]:
    """Every 30 s from the first note. The last is moved back until full, and votes for its new part."""
    slot = onset_slots(performance)
    for first, last in pairwise(np.flatnonzero(np.diff(slot // CLIP_SLOTS, prepend=-1, append=-1))):
        start = min(slot[first] // CLIP_SLOTS * CLIP_SLOTS, max(0, slot[-1] + 1 - CLIP_SLOTS))
        heard = performance[np.searchsorted(slot, start) : last]
        rows = heard[:MOST_NOTES].rows()
        rows[:, :2] -= performance.onset[0] + start * ONSET_GRID
        yield Clip(rows.astype(np.float32)[None], slice(first, last), 1 / len(heard))


def votes(performance: Performance, bounds: Ints, logits: Network) -> Floats:
    """Each passage's share of its clips' probabilities, flattened. `logits` end in an axis of performers."""
    cast = [
        (clip, softmax(logits(notes=clip.notes).astype(float), axis=-1).ravel())
        for clip in clips(performance)
    ]
    passage = np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))
    evidence = np.zeros((len(bounds) - 1, len(cast[0][1])))
    for clip, chances in cast:
        passages, notes = np.unique(passage[clip.own], return_counts=True)
        evidence[passages] += clip.share * notes[:, None] * chances
    return evidence


def log_mean(summed: Floats) -> Floats:
    return np.asarray(np.log(summed / summed.sum(axis=1, keepdims=True) + 1e-9))


def without_cues(scores: Floats) -> tuple[Floats, Floats]:
    return scores, np.zeros((len(scores), CUES))


@dataclass(frozen=True)
class RollScorer(Scorer):
    resolution = CLIP_SECONDS
    network: Network

    def listen(self, performance: Performance, bounds: Ints) -> Floats:
        return votes(performance, bounds, self.network)

    def score(self, evidence: Floats) -> tuple[Floats, Floats]:
        """Scores are the logs of the mean probabilities."""
        return without_cues(log_mean(evidence))


def load(folder: ModelFolder, threads: int) -> RollScorer:
    return RollScorer(Graph(folder.read(NETWORK), threads=threads))
