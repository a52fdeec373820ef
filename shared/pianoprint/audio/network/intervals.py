"""From each key's track to its notes: the intervals that do not overlap and have the highest total score."""

from concurrent.futures import Executor
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints, Singles
from pianoprint.audio.formats import RATE
from pianoprint.audio.network.encoder import FRAMES_PER_STEP, WIDTH
from pianoprint.audio.network.graphs import Graph, Layer
from pianoprint.audio.network.spectrum import HOP
from pianoprint.audio.network.weights import Weights

STARTS_AT_ONCE = 96
SILENT = 0.3  # on the spectrogram's scale: over 50 dB below a note of the window's usual loudness
RANK = 192  # of the product that scores an interval: training left its other 64 dimensions empty

_LATER = np.triu(np.ones((STARTS_AT_ONCE, STARTS_AT_ONCE), np.float32), 1)


class Note(NamedTuple):
    onset: float
    offset: float
    pitch: int
    velocity: int
    struck: bool = True  # false if it was already sounding when its window began


class Decoder:
    def __init__(self, weights: Weights) -> None:
        # A step's vector gives those of its eight frames, and they give the scores. Both maps are linear.
        self._to_frames = np.ascontiguousarray(weights["backbone.upConv1dSkip.weight"].transpose(2, 0, 1))
        self._frame_bias = weights["backbone.upConv1dSkip.bias"]
        scorer = np.vstack((weights["scorer.map.0.weight"].T, weights["scorer.map.0.bias"]))
        ends, starts, alone = np.split(scorer, [WIDTH, 2 * WIDTH], axis=1)
        left, sizes, right = np.linalg.svd(starts @ ends.T / WIDTH**0.5)
        scorer = np.hstack([*((side * np.sqrt(sizes))[:, :RANK] for side in (left, right.T)), alone])
        bias = np.tile(self._frame_bias @ scorer[:-1] + scorer[-1], FRAMES_PER_STEP)
        graph = Graph(exact=True)  # in 8 bits, these scores lose three notes in a hundred
        self._scores = graph.layer(
            graph.linear(graph.input("track"), np.hstack([*self._to_frames @ scorer[:-1]]), bias)
        )
        self._velocity, self._timing = (
            _head(weights, f"{name}Predictor") for name in ("velocity", "refinedOF")
        )

    def __call__(self, pitches: Ints, tracks: Singles, mel: Singles, cores: Executor) -> list[Note]:
        """The notes of one window, in seconds from its start."""
        silent = mel.max(axis=(1, 2)) < SILENT
        found = cores.map(lambda track: self._intervals(track, silent), tracks)
        rows = [(key, *interval) for key, intervals in enumerate(found) for interval in intervals]
        return cores.submit(self._notes, pitches, tracks, np.array(rows)).result() if rows else []

    def _intervals(self, track: Singles, silent: NDArray[np.bool_]) -> list[tuple[int, int]]:
        scores = self._scores(track=track).reshape(-1, 2 * RANK + 1)[: len(silent)]
        # No note begins in silence. Rounding to 8 bits can start a long one there, which hides real notes.
        scores[silent, :RANK] = scores[silent, -1] = 0
        return best_intervals(scores[:, :RANK], scores[:, RANK:-1], scores[:, -1])

    def _notes(self, pitches: Ints, tracks: Singles, rows: Ints) -> list[Note]:
        keys, ends = rows[:, 0], rows[:, 1:]
        steps, phases = np.divmod(ends, FRAMES_PER_STEP)
        vectors = tracks[keys[:, None], steps]
        for phase, matrix in enumerate(self._to_frames):
            vectors[phases == phase] = vectors[phases == phase] @ matrix + self._frame_bias
        both = np.hstack((vectors[:, 0], vectors[:, 1], vectors[:, 0] * vectors[:, 1]))
        velocities = self._velocity(x=both).argmax(axis=1).clip(1)
        timing = self._timing(x=both)
        onsets, offsets = ((ends + _within_frame(timing[:, :2])) * HOP / RATE).T
        struck = (ends[:, 0] > 0) | (timing[:, 2] > 0)
        return list(
            map(Note, *(column.tolist() for column in (onsets, offsets, pitches[keys], velocities, struck)))
        )


def best_intervals(starts: Singles, ends: Singles, alone: Singles) -> list[tuple[int, int]]:
    """The (first, last) frames of the best set of intervals. They may touch, but not overlap.

    Frames b to e score (e - b) * starts[b] @ ends[e], and frame b by itself scores alone[b].
    Silence scores zero, so only intervals that score more can be chosen, and those are few.
    """
    frames = len(alone)
    candidates = {}
    for first in range(0, frames, STARTS_AT_ONCE):
        products = starts[first : first + STARTS_AT_ONCE] @ ends[first:].T
        count = len(products)
        products[:, :count] *= _LATER[:count, :count]
        for row in np.flatnonzero(products.max(axis=1) > 0).tolist():
            candidates[first + row] = products[row, row + 1 :] * np.arange(1, frames - first - row)
    singles = set(np.flatnonzero(alone > 0).tolist())
    useful = sorted(candidates.keys() | singles)

    best = np.zeros(frames + 1)  # the highest total from each frame on
    chosen = {}
    for frame in reversed(useful):
        total = best[frame + 1]
        if frame in candidates:
            totals = candidates[frame] + best[frame + 1 : frames]
            if totals.max() > total:
                total, chosen[frame] = totals.max(), frame + 1 + int(totals.argmax())
        best[: frame + 1] = total + max(alone[frame], 0)

    intervals, free = [], 0
    for frame in useful:
        if frame >= free:
            if frame in singles:
                intervals.append((frame, frame))
            if frame in chosen:
                free = chosen[frame]
                intervals.append((frame, free))
    return intervals


def _head(weights: Weights, name: str) -> Layer:
    graph = Graph(exact=True)
    return graph.layer(graph.perceptron(graph.input("x"), weights, name))


def _within_frame(logits: Singles) -> NDArray[np.float64]:
    """From -0.5 to 0.5 frames: the mean of a continuous Bernoulli distribution with these logits."""
    x = np.where(np.abs(logits) < 1e-3, 1e-3, logits).astype(np.float64)
    shift: NDArray[np.float64] = np.clip((0.5 / np.tanh(x / 2) - 1 / x) / 0.99, -0.5, 0.5)
    return shift
