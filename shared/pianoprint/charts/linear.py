"""The half of a chart model that needs no network: the key finder, and kernel ridge for the other heads."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.charts.changes import Changes
from pianoprint.charts.likeness import Likeness
from pianoprint.charts.tonality import KEYS, KeyFinder
from pianoprint.models.folder import Arrays


def median_year(later: Floats, years: Floats) -> float:
    """Where the chance that a tune is later than each of `years` falls through a half."""
    return float(np.interp(-0.5, np.sort(-later), years))


@dataclass(frozen=True)
class LinearHeads:
    finder: KeyFinder | None  # None where no chart stated a key. Degrees then count from the first chord.
    likeness: Likeness
    weights: Mapping[str, Floats]  # by head: (charts + 1, outputs), with the bias last
    years: Floats  # the year head's outputs are the chances of being later than these

    def scores(self, changes: Changes) -> dict[str, Floats]:
        """By head: logits, or the year. Tonics count from the first chord's root."""
        scores = {"tonality": self.finder.scores(changes)} if self.finder else {}
        alike = self.likeness.of(changes, KEYS[scores["tonality"].argmax() if scores else 0])
        scores |= {head: alike @ weights[:-1] + weights[-1] for head, weights in self.weights.items()}
        if "year" in scores:
            scores["year"] = np.array([median_year(scores["year"], self.years)])
        return scores

    def arrays(self) -> Arrays:
        parts = {"finder": self.finder, "likeness": self.likeness}
        return {
            **{
                f"{name}.{f.name}": getattr(part, f.name)
                for name, part in parts.items()
                if part
                for f in fields(part)
            },
            **{f"weights.{head}": weights.astype(np.float32) for head, weights in self.weights.items()},
            "years": self.years,
        }

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        def part(name: str) -> dict[str, Any]:
            return {
                key.partition(".")[2]: array for key, array in arrays.items() if key.startswith(f"{name}.")
            }

        return cls(
            KeyFinder(**part("finder")) if part("finder") else None,
            Likeness(**part("likeness")),
            {head: weights.astype(float) for head, weights in part("weights").items()},
            arrays["years"],
        )
