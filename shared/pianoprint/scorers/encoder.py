"""The note towers of a model, which turn passages into summed features."""

from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from itertools import pairwise

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.models.graphs import Graph
from pianoprint.parallel import cores
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance

BLOCK = 4096  # notes run at once: memory stays flat on a long tape, and float32 keeps its milliseconds
STRIDE = 16  # every tower's own stride divides this
LONGEST_REST = 10.0  # seconds: the towers tell no longer silences apart
# Times on a whole number of milliseconds would sit exactly between two slots, where rounding error decides.
OFF_THE_EDGE = 3e-4  # seconds


class Encoder:
    """Towers by name. The one called `fine` hears nothing of a recording that is on the coarse grid."""

    def __init__(self, graphs: Mapping[str, bytes], *, threads: int) -> None:
        self._graphs = {name: Graph(data) for name, data in graphs.items()}
        # Whole towers side by side use the cores better than threads inside each small convolution.
        self._pool = ThreadPoolExecutor(threads or cores()) if threads != 1 else None
        probe = np.ones((1, STRIDE, 4), np.float32)
        edges = np.cumsum([0, *(graph(notes=probe).shape[2] + 1 for graph in self._graphs.values())])
        self._columns = {name: slice(*pair) for name, pair in zip(graphs, pairwise(edges), strict=True)}
        self.towers = list(graphs)
        self.width = int(edges[-1])

    def start(self, performance: Performance, bounds: Ints) -> Callable[[], Floats]:
        """Set the towers going, so that the caller can work meanwhile.

        The result has shape (passages, width): each tower's features summed over the notes, and their number.
        """
        columns = dict(self._columns)
        if on_grid(performance):
            columns.pop("fine", None)
        cuts = np.linspace(0, len(performance), -(-len(performance) // BLOCK) + 1).astype(int)
        # Made here, since a thread that needed the interpreter lock for it would wait on the caller's work.
        blocks = [(first, last, tower_input(performance[first:last])) for first, last in pairwise(cuts)]

        def hear(name: str, first: int, last: int, notes: Floats) -> tuple[int, Floats]:
            return _passage_sums(
                self._graphs[name](notes=notes)[0], notes.shape[1], last - first, bounds - first
            )

        work = [(name, *block) for block in blocks for name in columns]
        context = copy_context()  # which tells the pool's threads when the request is cancelled
        heard = (self._pool.map if self._pool else map)(lambda job: context.copy().run(hear, *job), work)

        def collect() -> Floats:
            evidence = np.zeros((len(bounds) - 1, self.width), np.float32)
            for (name, *_), (passage, sums) in zip(work, heard, strict=True):
                evidence[passage : passage + len(sums), columns[name]] += sums
            return evidence

        return collect

    def means(self, evidence: Floats) -> dict[str, tuple[Floats, Floats]]:
        """For each tower, its mean features (rows, features) and how many notes it heard (rows,)."""
        sums = {name: evidence[:, columns] for name, columns in self._columns.items()}
        return {name: (s[:, :-1] / s[:, -1:].clip(min=1), s[:, -1]) for name, s in sums.items()}


def _passage_sums(steps: Floats, padded: int, notes: int, bounds: Ints) -> tuple[int, Floats]:
    """The first passage that a block reaches, and the sums for it and those after."""
    first = int(np.searchsorted(bounds, 0, side="right")) - 1
    edges = np.concatenate(([0], bounds[(bounds > 0) & (bounds < notes)], [notes]))
    # A step stands for `stride` notes, and is shared between passages in proportion.
    stride = padded // len(steps)
    before = (edges[:, None] - stride * np.arange(len(steps))).clip(0, stride).astype(np.float32)
    return first, np.column_stack((np.diff(before, axis=0) @ steps, np.diff(edges)))


def tower_input(block: Performance) -> Floats:
    """Shape (1, notes, 4), timed from the first note, and going round again to fill the last stride."""
    index = np.arange(len(block) + -len(block) % STRIDE) % len(block)
    gap = np.diff(block.onset, prepend=block.onset[0] - 0.5)
    gap = np.where(gap > LONGEST_REST, LONGEST_REST + gap % 1, gap)[index]  # whole seconds keep the grid
    onset = np.cumsum(gap) - gap[0] + OFF_THE_EDGE
    columns = (onset, onset + (block.offset - block.onset)[index], block.pitch[index], block.velocity[index])
    return np.stack(columns, axis=1, dtype=np.float32)[None]
