"""A corpus listed in a CSV of paths and performers."""

import re
from pathlib import Path, PurePath

from pianoprint.corpus.entry import Entry, keyword
from pianoprint.corpus.trees import Tree
from pianoprint.errors import InputError
from pianoprint.io.tables import Row, Table, read_table

COLUMNS = {
    "path": [
        "path",
        "file",
        "filename",
        "filepath",
        "midi",
        "midi file",
        "midi path",
        "midi filename",
        "audio",
        "audio file",
        "audio path",
    ],
    "performer": [
        *("performer", "pianist", "artist", "player", "musician", "performer name", "artist name"),
        *("played by", "performed by"),
    ],
    "album": ["album", "album title", "album name", "release"],
    "title": ["title", "track title", "tune", "song", "piece"],
    "context": ["context", "ensemble"],
    "split": ["split", "subset", "partition"],
    "start": ["start", "start sec", "start seconds", "start s", "start time"],
    "end": ["end", "end sec", "end seconds", "end s", "end time", "stop"],
    "uri": ["performer uri", "artist uri"],
}


def read_listing(tree: Tree, path: Path) -> list[Entry]:
    table = read_table(
        tree.read(path), source=tree.where(path), columns=COLUMNS, required=["path", "performer"]
    )
    # A note or a total under the last row names neither a file nor a performer.
    rows = [
        row
        for row in table.rows
        if row.named["performer"] or PurePath(row.named["path"]).suffix[1:].isalpha()
    ]
    paths = tree.find(path.parent, [row.named["path"] for row in rows])
    return [entry_of(table, row, paths[row.named["path"]]) for row in rows]


def is_our_output(data: bytes) -> bool:
    """Saved attributions have files and performers too, but those performers are a model's guesses."""
    # A catalogue's export is not such a file: our columns there have a prefix, and the performers are hers.
    return bool(re.search(rb"(?<!pianoprint_)probability_1", data[:2000].replace(b"\0", b"")))


def entry_of(table: Table, row: Row, path: Path) -> Entry:
    cell = row.named
    where = f"{table.source}, line {row.line}"
    for column, other in (("path", "performer"), ("performer", "path")):
        if "\0" in cell[column]:
            message = (
                f"{where}: the {column} {cell[column]!r} holds a NUL character. "
                "Type the cell again, or save the file as CSV in UTF-8."
            )
            raise InputError(message, "bad-corpus")
        if not cell[column]:
            message = f'{where}: "{cell[other]}" has no {column}. Fill it in, or delete the row.'
            raise InputError(message, "bad-corpus")
    start, end = span_of(table, row)
    return Entry(
        path,
        cell["performer"],
        album=cell.get("album", ""),
        title=cell.get("title", ""),
        context=keyword(cell.get("context", "")),
        split=keyword(cell.get("split", "")),
        start=start,
        end=end,
        others=table.others(row),
        uri=cell.get("uri", ""),
    )


def span_of(table: Table, row: Row) -> tuple[float | None, float | None]:
    where = f"{table.source}, line {row.line}"
    start, end = table.seconds(row, "start"), table.seconds(row, "end")
    if end is not None and end <= (start or 0):
        message = f"{where}: the end, {end:g} s, is not after the start. Correct it, or leave it empty."
        raise InputError(message, "bad-corpus")
    return start, end
