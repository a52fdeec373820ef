"""The families of model and corpus: performers, charts and continuo. Each is one object."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

from pianoprint.corpus.report import ImportReport, Unreadable
from pianoprint.io.files import Source
from pianoprint.models.family import Family

Progress = Callable[[int, int], object]


@dataclass(frozen=True)
class ModelFamily:
    """What handles a corpus takes its path, and `limits` by keyword."""

    recognises: Callable[..., bool]  # supposing that no family asked earlier has claimed the corpus
    pack: Callable[..., list[Unreadable]]  # (path, target): one zip, and the files that had to be left out
    report: Callable[..., ImportReport]  # takes `progress` too
    # (name, folder, threads=). One chart or take is too little work to share out, so those ignore `threads`.
    load: Callable[..., Any]
    try_out: Callable[[Any], None]  # refuses a model that cannot do its job
    # Where it picks its own files out of any corpus, this refuses one that has none.
    require: Callable[..., None] | None = None
    # The performances that it would read, and sentences on the files that it passes over.
    used: Callable[..., tuple[list[Source], list[str]]] | None = None


def family_named(name: Family) -> ModelFamily:
    """Import only the family that is needed, so that a cold start stays short."""
    family: ModelFamily = import_module(f"{__name__}.{name}").FAMILY
    return family
