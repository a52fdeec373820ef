"""Results for standard output and remarks for standard error. Users' text stays text in both."""

import json
import re
import sys
import unicodedata
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

Cells = Iterable[str | float | None]

# Control codes, line separators, the marks that reverse text, and the bytes of a name that is not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    r"""The text with whatever a terminal would act on spelled out.

    >>> print(plain("\x1b[2Jtake.mid"))
    \x1b[2Jtake.mid
    """
    return _UNPRINTABLE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def say(line: str = "") -> None:
    sys.stdout.write(plain(line) + "\n")


def remark(line: str) -> None:
    sys.stderr.write(plain(line) + "\n")


def say_json(value: Mapping[str, Any]) -> None:
    sys.stdout.write(json.dumps(value) + "\n")


def start_csv(header: Sequence[str]) -> Callable[[Cells], None]:
    """Print the header, and return what prints a row."""
    from pianoprint.tables import TableWriter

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
