"""Habits as a model counts and weighs them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pianoprint.arrays import Ints
from pianoprint.features.habits import FAMILY_BITS, GRID_FAMILIES, habit_columns
from pianoprint.performance.notes import Performance

NOTES_AT_ONCE = 20_000  # a note makes a dozen events, so a long tape is counted in blocks


@dataclass(frozen=True)
class Vocabulary:
    columns: NDArray[np.int32]  # the habit columns that are kept, in order
    rarity: NDArray[np.float32]  # their inverse document frequencies

    @cached_property
    def _places(self) -> NDArray[np.int32]:
        places = np.full(int(self.columns.max(initial=0)) + 2, -1, np.int32)  # the last serves all beyond
        places[self.columns] = np.arange(len(self.columns))
        return places

    @cached_property
    def families(self) -> NDArray[np.int32]:
        return self.columns >> FAMILY_BITS

    @cached_property
    def _last_family(self) -> int:
        return int(self.families.max(initial=0))

    def count(self, performance: Performance, bounds: Ints) -> Any:
        """Sparse counts, of shape (passages, columns)."""
        width, passages = len(self.columns), len(bounds) - 1
        # Cells are numbered row by row, in 32 bits where those suffice, since they sort twice as fast.
        kind = np.result_type(np.int32, np.min_scalar_type(-width * passages))
        row = np.repeat(width * np.arange(passages, dtype=kind), np.diff(bounds))
        counts, places, row_starts = [], [], np.zeros(passages + 1, np.int32)
        for first in range(0, len(performance), NOTES_AT_ONCE):
            block = performance[first : first + NOTES_AT_ONCE]
            columns, notes = habit_columns(block, touch=self._last_family >= GRID_FAMILIES)
            place = self._places.take(columns, mode="clip")
            kept = place >= 0
            cells, times = np.unique(row[first + notes[kept]] + place[kept], return_counts=True)
            counts.append(times.astype(np.float32))
            places.append((cells % width).astype(np.int32))
            row_starts += np.searchsorted(cells, width * np.arange(passages + 1))
        stored = (np.concatenate(counts), np.concatenate(places), row_starts)
        counted = sparse.csr_array(stored, shape=(passages, width))
        counted.sum_duplicates()  # of a passage that lies in two blocks
        return counted

    def weigh(self, counts: Any) -> Any:
        """Square roots times rarity, with each family scaled to length one, so that none outvotes another."""
        weighed = sparse.csr_array(counts, dtype=np.float32, copy=True)
        weighed.data = np.sqrt(np.maximum(weighed.data, 0)) * self.rarity[weighed.indices]
        row = np.repeat(np.arange(weighed.shape[0]), np.diff(weighed.indptr))
        group = row * (self._last_family + 1) + self.families[weighed.indices]
        weighed.data /= np.sqrt(np.bincount(group, weighed.data**2) + 1e-12)[group]
        return weighed
