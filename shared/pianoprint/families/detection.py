"""Which family a corpus on disk belongs to."""

from pathlib import Path

from pianoprint.corpus.report import ImportReport
from pianoprint.families import Progress, family_named
from pianoprint.limits import Limits
from pianoprint.models.family import Family

# Takes are MIDI files too, and charts may lie among either.
_ASKED: tuple[Family, ...] = ("continuo", "performers", "charts")


def family_at(path: Path, *, limits: Limits) -> Family:
    """What no family recognises is taken for recordings, whose import says what is wrong."""
    return next((name for name in _ASKED if family_named(name).recognises(path, limits=limits)), "performers")


def report_on(path: Path, family: Family | None, *, limits: Limits, progress: Progress) -> ImportReport:
    found = family_named(family or family_at(path, limits=limits))
    return found.report(path, limits=limits, progress=progress)
