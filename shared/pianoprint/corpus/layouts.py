"""Reading a corpus in any layout."""

import os
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pianoprint.corpus.entry import Entry
from pianoprint.corpus.folders import read_folders
from pianoprint.corpus.listing import read_listing
from pianoprint.errors import InputError, NotFoundError
from pianoprint.names import name_key

# A layout returns None for a path that is not its kind. The first to answer wins, so a layout that
# recognises a particular data set goes before these two, which take any file and any folder.
LAYOUTS: tuple[Callable[[Path], list[Entry] | None], ...] = (read_listing, read_folders)


def read_corpus(path: str | os.PathLike[str]) -> list[Entry]:
    """The recordings of a corpus, in its own order, with one spelling for each performer.

    No MIDI file is opened, so one that is missing or damaged is found by whoever reads it.
    """
    path = Path(path)
    if not path.exists():
        raise NotFoundError(f"{path}: there is no such file or folder. Check the path.", "no-corpus")
    entries = next((found for layout in LAYOUTS if (found := layout(path)) is not None), [])
    if not entries:
        raise InputError(
            f"{path}: found no recordings. A corpus is a folder of <performer>/ folders that hold "
            "MIDI files, or a CSV of paths and performers.",
            "empty-corpus",
        )
    return _merge_spellings(entries)


def _merge_spellings(entries: list[Entry]) -> list[Entry]:
    counts = Counter(entry.performer for entry in entries)
    groups = defaultdict(list)
    for spelling in counts:
        groups[name_key(spelling)].append(spelling)
    chosen: dict[str, str] = {}
    for spellings in groups.values():
        # Spoken order, capitals and accents first: they can be dropped later but not put back.
        best = max(
            spellings,
            key=lambda s: ("," not in s, not (s.islower() or s.isupper()), not s.isascii(), counts[s]),
        )
        chosen |= dict.fromkeys(spellings, unicodedata.normalize("NFC", " ".join(best.split())))
    return [replace(entry, performer=chosen[entry.performer]) for entry in entries]
