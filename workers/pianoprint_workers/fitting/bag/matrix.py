"""Recordings as rows of pattern and voicing counts, weighed by TF-IDF."""

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from pianoprint.arrays import Floats, Ints
from pianoprint.errors import InputError
from pianoprint.features.bag import bag_of
from pianoprint.features.usage import MIN_SHARE
from pianoprint.performance.notes import Performance
from pianoprint_workers.fitting.ridge import gram_of

MAX_SHARE = 1000 / 1629  # the paper drops what occurs in over 1,000 of its 1,629 recordings


class Bag:
    """The vocabulary and its rarities come from these recordings alone. No label is used."""

    def __init__(self, performances: Iterable[Performance], *, diatonic: bool = False) -> None:
        tallies = [
            np.unique(bag_of(notes, diatonic=diatonic).key, return_counts=True) for notes in performances
        ]
        used, times = (np.concatenate(part) for part in zip(*tallies, strict=True))
        keys, column, spread = np.unique(used, return_inverse=True, return_counts=True)
        fewest = max(2, round(MIN_SHARE * len(tallies)))
        most = max(fewest, round(MAX_SHARE * len(tallies)))
        kept = np.flatnonzero((spread >= fewest) & (spread <= most))
        if not len(kept):
            raise InputError(
                f"No melodic pattern or voicing occurs in between {fewest} and {most} of the {len(tallies)} "
                "recordings, so none can tell performers apart. Add recordings, of different pieces.",
                "too-little-music",
            )
        ends = np.cumsum([0, *(len(own) for own, _ in tallies)])
        counts = sparse.csr_array((times.astype(np.float32), column.astype(np.int32), ends.astype(np.int32)))
        self.diatonic = diatonic
        self.keys: Ints = keys[kept]
        self.counts = counts[:, kept]
        self.tfidf = TfidfTransformer().fit(self.counts)
        self.weighed = self.weigh(self.counts)

    def weigh(self, counts: Any) -> Any:
        return sparse.csr_array(self.tfidf.transform(sparse.csr_array(counts)))

    @cached_property
    def products(self) -> Floats:
        return gram_of(self.weighed.tocsc())
