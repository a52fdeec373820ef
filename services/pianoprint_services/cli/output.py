"""Results for standard output and remarks for standard error. Users' text stays text in both."""

import codecs
import io
import json
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from pianoprint.io.terminal import plain as plain
from pianoprint.io.terminal import plain_lines

if TYPE_CHECKING:
    from pydantic import BaseModel

Cells = Iterable[str | float | None]


def say_file(blocks: Iterable[bytes]) -> None:
    """A file's exact bytes for a pipe or a file. A terminal gets them with control codes spelled out."""
    if not sys.stdout.isatty():
        sys.stdout.buffer.writelines(blocks)
        return
    utf8 = codecs.getincrementaldecoder("utf-8")("backslashreplace")
    decoder = io.IncrementalNewlineDecoder(utf8, translate=True)
    for block in blocks:
        sys.stdout.write(plain_lines(decoder.decode(block)))
    sys.stdout.write(plain_lines(decoder.decode(b"", final=True)))


def say(line: str = "") -> None:
    sys.stdout.write(plain(line) + "\n")


def remark(line: str) -> None:
    sys.stderr.write(plain(line) + "\n")


def say_json(*values: "Mapping[str, Any] | BaseModel") -> None:
    for value in values:
        fields = value if isinstance(value, Mapping) else value.model_dump(mode="json")
        sys.stdout.write(json.dumps(fields) + "\n")


def say_csv(header: Sequence[str], rows: Iterable[Cells]) -> None:
    write = start_csv(header)
    for row in rows:
        write(row)


def start_csv(header: Sequence[str]) -> Callable[[Cells], None]:
    """Print the header, and return what prints a row."""
    from pianoprint.io.tables import TableWriter

    writer = TableWriter(sys.stdout, header)
    return lambda cells: writer.write(plain(cell) if isinstance(cell, str) else cell for cell in cells)


def say_table(rows: Sequence[Sequence[str]], *, words: int = 1, indent: str = "") -> None:
    """Aligned columns: the first `words` to the left, and the numbers after them to the right."""
    widths = [max(map(width, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (pad(cell, widths[place], right=place >= words) for place, cell in enumerate(row))
        say((indent + "  ".join(cells)).rstrip())


def pad(text: str, columns: int, *, right: bool = False) -> str:
    gap = " " * (columns - width(text))
    return gap + text if right else text + gap


def width(text: str) -> int:
    """The columns that a terminal gives the text: none for an accent, two for a Chinese character."""
    return sum(
        1 + (unicodedata.east_asian_width(c) in "WF") for c in plain(text) if not unicodedata.combining(c)
    )
