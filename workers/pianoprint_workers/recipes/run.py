"""What a recipe is given, and what it gives back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from pianoprint.settings import Settings

Item = TypeVar("Item")


class Report(Protocol):
    def __call__(self, progress: float, stage: str, metrics: Mapping[str, float] | None = None) -> None:
        """`progress` runs from 0 to 1. `metrics` are points on curves, such as a loss."""


@dataclass(frozen=True)
class Run:
    corpus: Path  # in any layout
    work: Path  # an existing folder that outlives a crash, for checkpoints
    settings: Settings
    report: Report = lambda progress, stage, metrics=None: None

    def counted(self, items: Sequence[Item], first: float, last: float, stage: str) -> Iterator[Item]:
        """The items, while the progress runs from `first` to `last`."""
        for done, item in enumerate(items):
            self.report(first + (last - first) * done / len(items), stage)
            yield item
