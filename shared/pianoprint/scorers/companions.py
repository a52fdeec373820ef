"""Companions: four small classifiers in every model, each of which hears one domain's habits alone."""

from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from pianoprint.arrays import Floats, Ints
from pianoprint.models.folder import Arrays
from pianoprint.performance.notes import Performance
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.multi_input import DOMAINS


@dataclass(frozen=True)
class Companions:
    vocabulary: Vocabulary
    domains: Ints  # (habits,): each habit's place in DOMAINS
    weights: NDArray[np.int8]  # (habits, performers)
    scale: Floats  # (domains, performers): from the weights' sums to logits
    bias: Floats  # (domains, performers)
    tried: Ints  # (domains, performers): recordings that were scored while left out of training
    right: Ints  # (domains, performers): those of them that were named
    # For enrolment: the counted habits of a few training recordings, and the mean and the spread, for each
    # domain, of the logits of performers who are not the one playing.
    cohort: NDArray[np.uint8]  # (recordings, habits)
    others: Floats  # (domains, 2)

    def arrays(self) -> Arrays:
        own = {field.name: getattr(self, field.name) for field in fields(self)[1:]}
        return {"columns": self.vocabulary.columns, "rarity": self.vocabulary.rarity, **own}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        own = (arrays[field.name] for field in fields(cls)[1:])
        return cls(Vocabulary(arrays["columns"], arrays["rarity"]), *own)

    def count(self, performance: Performance) -> Any:
        return self.vocabulary.count(performance, np.array([0, len(performance)]))

    def logits(self, counts: Any) -> Floats:
        """Shape (domains, performers), from one row of counts."""
        weighed = self.vocabulary.weigh(counts)
        found = np.arange(weighed.nnz)
        by_domain = sparse.csr_array(
            (weighed.data, (self.domains[weighed.indices], found)), shape=(len(DOMAINS), len(found))
        )
        return np.asarray(by_domain @ self.weights[weighed.indices] * self.scale + self.bias)
