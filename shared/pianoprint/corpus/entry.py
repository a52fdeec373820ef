"""One labelled recording."""

import unicodedata
from dataclasses import dataclass, field, replace
from pathlib import Path

from pianoprint.io.files import Source
from pianoprint.performance.notes import Performance


@dataclass(frozen=True)
class Entry:
    """A label that the corpus does not give is "". `context` and `split` are keywords."""

    path: Path
    performer: str
    album: str = ""
    title: str = ""
    context: str = ""
    split: str = ""
    start: float | None = None  # seconds; the span that is music, without applause or talk
    end: float | None = None
    others: tuple[tuple[str, str], ...] = ()  # the user's own (heading, cell) pairs, in her order
    uri: str = ""  # of the performer, such as a MusicBrainz page
    versions: tuple[Path, ...] = ()  # other transcriptions of the same recording
    zipped: tuple[Source, ...] = field(default=(), compare=False, repr=False)

    def sources(self) -> list[Source]:
        """Where to read the recording and then each of its versions, on disk or in a zip."""
        found = self.zipped or map(Source, (self.path, *self.versions))
        return [replace(source, start=self.start, end=self.end) for source in found]

    def other(self, heading: str) -> str:
        """The cell under one of the user's own headings, or "" if there is no such column."""
        wanted = heading.casefold()
        return next((cell.strip() for name, cell in self.others if name.strip().casefold() == wanted), "")


@dataclass(frozen=True, eq=False)
class Labelled:
    entry: Entry
    notes: Performance
    versions: list[Performance]  # other transcriptions of the same recording
    recording: str  # a hash of the notes
    group: str  # what stays on one side of a split: the album where known, with any near-copy's album
    original: str  # shared by near-copies, and otherwise the same as `recording`
    file_sha256: str = ""


def keyword(typed: str) -> str:
    """One spelling of a label that recordings are grouped by.

    >>> keyword(" Solo. ")
    'solo'
    """
    return unicodedata.normalize("NFKC", typed).casefold().strip(". ")
