"""The families of model and corpus: performers, charts and continuo. Each is one object."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol

from pianoprint.corpus.report import ImportReport, Unreadable
from pianoprint.limits import Limits
from pianoprint.models.family import Family
from pianoprint.models.folder import ModelFolder

Progress = Callable[[int, int], object]


class ModelFamily(Protocol):
    # Where it picks its own files out of any corpus: refuses `(path, limits=...)` if that has none.
    require: Callable[..., None] | None

    def recognises(self, path: Path, limits: Limits) -> bool:
        """Whether this is one of its corpora, supposing that no family asked earlier has claimed it."""

    def pack(self, path: Path, target: Path, limits: Limits) -> list[Unreadable]:
        """Write a corpus as one zip, and return the files that had to be left out."""

    def report(self, path: Path, limits: Limits, progress: Progress) -> ImportReport: ...

    def load(self, name: str, folder: ModelFolder, threads: int) -> Any:
        """One chart or take is too little work to share out, so `threads` is only for recordings."""

    def try_out(self, model: Any) -> None:
        """Refuse a model that cannot do its job."""


def family_named(name: Family) -> ModelFamily:
    """Import only the family that is needed, so that a cold start stays short."""
    family: ModelFamily = import_module(f"{__name__}.{name}").FAMILY
    return family
