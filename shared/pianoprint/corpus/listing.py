"""A corpus listed in a CSV of paths and performers."""

import os
import unicodedata
from pathlib import Path, PurePath

from pianoprint.corpus.entry import Entry, keyword
from pianoprint.errors import InputError
from pianoprint.tables import Row, Table, read_table

COLUMNS = {
    "path": ["path", "file", "filename", "filepath", "midi", "midi file", "midi path", "midi filename"],
    "performer": ["performer", "pianist", "artist", "player", "musician", "performer name", "artist name"],
    "album": ["album", "album title", "album name", "release"],
    "title": ["title", "track title", "tune", "song", "piece"],
    "context": ["context", "ensemble"],
    "split": ["split", "subset", "partition"],
    "start": ["start", "start sec", "start seconds", "start s", "start time"],
    "end": ["end", "end sec", "end seconds", "end s", "end time", "stop"],
}


def read_listing(path: Path) -> list[Entry] | None:
    if path.is_dir():
        return None
    table = read_table(path.read_bytes(), source=str(path), columns=COLUMNS, required=["path", "performer"])
    finder = _Finder(path.parent)
    # A note or a total under the last row names neither a file nor a performer.
    rows = (
        row
        for row in table.rows
        if row.named["performer"] or PurePath(row.named["path"]).suffix[1:].isalpha()
    )
    return [_entry(table, row, finder) for row in rows]


class _Finder:
    """Finds a path typed on another system: backslashes, another letter case, accents composed or not."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def find(self, typed: str) -> Path:
        wanted = self._root / typed.replace("\\", "/")
        return self._existing(wanted) or wanted

    def _existing(self, path: Path) -> Path | None:
        if os.access(path, os.F_OK):
            return path
        folder = self._existing(path.parent) if path.name else None
        if folder is None:
            return None
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for child in folder.glob("*"):
                listing.setdefault(_file_key(child.name), []).append(child.name)
        names = self._listings[folder].get(_file_key(path.name), [])
        return folder / names[0] if len(names) == 1 else None


def _file_key(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _entry(table: Table, row: Row, finder: _Finder) -> Entry:
    cell = row.named
    where = f"{table.source}, line {row.line}"
    for column, other in (("path", "performer"), ("performer", "path")):
        if not cell[column] or "\0" in cell[column]:
            message = f'{where}: "{cell[other]}" has no {column}. Fill it in, or delete the row.'
            raise InputError(message, "bad-corpus")
    start, end = table.seconds(row, "start"), table.seconds(row, "end")
    if end is not None and end <= (start or 0):
        message = f"{where}: the end, {end:g} s, is not after the start. Correct it, or leave it empty."
        raise InputError(message, "bad-corpus")
    return Entry(
        finder.find(cell["path"]),
        cell["performer"],
        album=cell.get("album", ""),
        title=cell.get("title", ""),
        context=keyword(cell.get("context", "")),
        split=keyword(cell.get("split", "")),
        start=start,
        end=end,
        others=table.others(row),
    )
