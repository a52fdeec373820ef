"""What a recipe is given, and what it gives back."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, TypeVar

from pianoprint.attribution.inputs import watching
from pianoprint.attribution.model import PerformerModel
from pianoprint.corpus.report import printable
from pianoprint.errors import InputError
from pianoprint.io.times import clock
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry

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

    def base(self, name: str) -> PerformerModel:
        """A model whose note networks a recipe can reuse."""
        base = Registry(self.settings.home).load(name)
        if base.folder.manifest.kind != "notes":
            raise InputError(
                f'Model "{name}" has no note networks to build on. Use "default", or a model made from it.',
                "bad-base",
            )
        return base

    @contextmanager
    def reading(self, last: float, stage: str) -> Iterator[Callable[[int, int], None]]:
        """Gives what counts a corpus's files, up to `last`. Audio reports as it is transcribed."""
        reached, step = 0.0, 0.0

        def count(done: int, total: int) -> None:
            nonlocal reached, step
            reached, step = last * done / total, last / total
            self.report(reached, stage)

        def transcribing(name: str, done: float, total: float) -> None:
            doing = f"Transcribing {printable(name)}: {clock(done)} of {clock(total)}"
            self.report(reached + step * done / max(total, 1), doing)

        with watching(transcribing):
            yield count

    def counted(self, items: Sequence[Item], first: float, last: float, stage: str) -> Iterator[Item]:
        """The items, while the progress runs from `first` to `last`."""
        for done, item in enumerate(items):
            self.report(first + (last - first) * done / len(items), stage)
            yield item
