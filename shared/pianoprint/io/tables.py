"""CSV: read as a spreadsheet or a person saves it, and written so that no cell can run as a formula."""

import csv
import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from typing import TextIO

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.errors import InputError, LimitError
from pianoprint.io.sizes import check_size
from pianoprint.io.text import decoded

SEPARATORS = ",;\t|"
TITLE_ROWS = 50  # how far down the header may stand
# Memory goes by rows and cells, which a few bytes can make. These keep a table well within a pod's.
MOST_ROWS, MOST_CELLS = 100_000, 2_000_000
MOST_LINES, MOST_COLUMNS = 2**21, 16_384  # with the empty ones: twice an Excel sheet's rows, and its columns
LONGEST_ROW = 2**20  # characters
_LINE = re.compile(rf"[^\r\n]{{1,{LONGEST_ROW + 1}}}(?:\r\n?|\n)?|\r\n?|\n")
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t ]*(?=[\r\n])', re.IGNORECASE)
_SECONDS = re.compile(r"(?:(?:(\d+):)?(\d+):)?(\d+\.?\d*(?:e[-+]?\d\d?)?|\.\d+)(?:s|secs?|seconds?)?")
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([.,])\d{3})([.,]\d+)?")
# A spreadsheet that splits on semicolons or tabs starts a new cell after each of those too.
_FORMULA = re.compile(r'^(?=[\t\r])|(?:^|(?<=[;\t]))(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])')
_HARMLESS = re.compile(r"-|[-+]?\d+(?:[.,]\d+)?")
_GUARD = re.compile(r"""(?:^|(?<=[;\t]))'(?=[\s"]*[=+\-@\uff1d\uff0b\uff0d\uff20])""")
_UNIT = r"s|secs?|seconds|[hms:]+:ss"


@dataclass(frozen=True, slots=True)
class Row:
    line: int
    cells: tuple[str, ...]  # as they were saved, one for each column of the header
    named: Mapping[str, str]  # the columns that were asked for, under our names, trimmed and unguarded


@dataclass(frozen=True)
class Table:
    source: str
    header: tuple[str, ...]  # as the user wrote it
    columns: Mapping[str, int]  # where each column that was asked for and found stands
    rows: list[Row]

    def others(self, row: Row) -> tuple[tuple[str, str], ...]:
        """The (heading, cell) pairs of the user's own columns, in her order."""
        ours = self.columns.values()
        pairs = enumerate(zip(self.header, row.cells, strict=True))
        return tuple(pair for place, pair in pairs if place not in ours and any(pair))

    def seconds(self, row: Row, column: str) -> float | None:
        """A time column's value, or None where the cell is empty or the table has no such column."""
        cell = row.named.get(column, "")
        if cell.casefold() in {"", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none"}:
            return None
        try:
            return parse_seconds(cell)
        except InputError as error:
            heading = self.header[self.columns[column]].strip()
            raise InputError(f'{self.source}, line {row.line}, "{heading}": {error}', error.cause) from None


def read_table(
    data: bytes, *, source: str, columns: Mapping[str, Collection[str]], required: Collection[str]
) -> Table:
    """Read a CSV file. `columns` gives the headings that each of our names goes by, the likeliest first.

    The header is the first row that holds every `required` column, and it settles the separator.
    A row of one cell is likelier a title, so it is the header only where no other row could be.

    >>> columns = {"path": ["path", "file"]}
    >>> data = b"Tapes\\nID;File\\n007;a.mid\\n"
    >>> table = read_table(data, source="t.csv", columns=columns, required=["path"])
    >>> table.rows[0].named, table.others(table.rows[0])
    ({'path': 'a.mid'}, (('ID', '007'),))
    """
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{source}: this is a workbook or a zip, not CSV. Save it as CSV.", "not-csv")
    check_size(len(data), kind="table", what=f"{source}: this file")
    text = decoded(data)
    declared = _SEPARATOR_LINE.match(text)
    headers = (
        (sum(map(bool, cells)) == 1, line, -len(found), -len(cells), separator, cells, found)
        for separator in (declared[1] if declared else SEPARATORS)
        for line, cells in _top_rows(text, separator, source)
        if (found := find_columns(cells, columns)).keys() >= set(required)
    )
    if (best := min(headers, key=lambda header: header[:4], default=None)) is None:
        wanted = " and ".join(
            f'"{name}" (or {", ".join(other for other in islice(columns[name], 4) if other != name)})'
            for name in required
        )
        raise InputError(f"{source}: found no header row. Add one with the columns {wanted}.", "no-header")
    _, header_line, _, _, separator, header, found = best
    # A person types a space after each separator. In a file that a program saved, a space is the cell's own.
    top = "".join(line[0] for line in islice(_LINE.finditer(text), header_line - 1, header_line + TITLE_ROWS))
    padded = separator.join(header) not in top.replace('"', "") or bool(
        re.search(rf'(?:^|{re.escape(separator)}) +"(?!")', text, re.MULTILINE)
    )
    # A spreadsheet saves every column that was ever formatted. Those past the last one in use are dropped.
    width = _used(header)
    kept: list[tuple[int, list[str]]] = []
    for line, cells in _rows(text, separator, source, padded=padded):
        if line <= header_line or cells == header:
            continue
        if (used := _used(cells)) > len(header):
            raise InputError(
                f"{source}, line {line}: {len(cells)} cells under {len(header)} headings. "
                f"Put quotes around any cell that holds {separator!r}, or add the missing heading.",
                "bad-table",
            )
        width = max(width, used)
        kept.append((line, cells[:width]))
        if len(kept) > MOST_ROWS:
            raise _too_large(source, f"{MOST_ROWS:,} rows", "Split it.")
        if len(kept) * width > MOST_CELLS:
            advice = f"Its rows are {width:,} columns wide. Delete columns that you do not need, or split it."
            raise _too_large(source, f"{MOST_CELLS:,} cells", advice)
    rows = []
    for line, cells in kept:
        whole = (*cells, *[""] * (width - len(cells)))
        cells.clear()
        rows.append(Row(line, whole, {name: _GUARD.sub("", whole[at]).strip() for name, at in found.items()}))
    return Table(source, tuple(header[:width]), found, rows)


def check_rows_in_all(rows: int, source: str) -> None:
    """For a reader that keeps something of each row of several tables. `source` is the last one read."""
    if rows > MOST_ROWS:
        message = f"{source}: with this, the tables have more than {MOST_ROWS:,} rows in all."
        raise LimitError(f"{message} Leave out those that you do not need.", "too-large")


def _used(cells: Sequence[str]) -> int:
    """How many cells there are, up to the last that is not empty."""
    last = next(filter(str.strip, reversed(cells)), None)
    return 0 if last is None else len(cells) - cells[::-1].index(last)


def _too_large(where: str, most: str, advice: str) -> LimitError:
    return LimitError(f"{where}: a table may have up to {most}, and this has more. {advice}", "too-large")


def parse_seconds(text: str) -> float:
    """Seconds from "90", "90.5", "90,5", "1:30.5" or "0:01:30".

    >>> parse_seconds("1:30,5")
    90.5
    """
    plain = re.sub(r"[\s'\u2019]", "", unicodedata.normalize("NFKC", text).casefold()).removeprefix("+")
    if grouped := _GROUPED.fullmatch(plain):
        mark, decimals = grouped.groups()
        if decimals and decimals[0] != mark:
            plain = plain.replace(mark, "")
        # Programs write times to the millisecond with a point, so only the comma is in doubt.
        elif mark == "," and not decimals:
            raise InputError(
                f'"{text}" could be {plain.replace(",", "")} or {plain.replace(",", ".")} seconds. '
                "Write one of those.",
                "bad-time",
            )
    match = _SECONDS.fullmatch(plain.replace(",", "."))
    if not match or (match[2] and float(match[3]) >= 60) or (match[1] and float(match[2]) >= 60):
        raise InputError(f'"{text}" is not a time. Write seconds (90.5) or m:ss (1:30.5).', "bad-time")
    hours, minutes, seconds = (float(part or 0) for part in match.groups())
    return hours * 3600 + minutes * 60 + seconds


class TableWriter:
    """Writes CSV a row at a time. Text that a spreadsheet would run gets an apostrophe in front."""

    def __init__(self, out: TextIO, header: Iterable[str]) -> None:
        self._writer = csv.writer(out)
        self.write(header)

    def write(self, cells: Iterable[str | float | None]) -> None:
        self._writer.writerow(
            _FORMULA.sub("'", cell) if isinstance(cell, str) and not _HARMLESS.fullmatch(cell) else cell
            for cell in cells
        )


def _rows(text: str, separator: str, source: str, *, padded: bool = True) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line that it starts on."""
    ended, length, line = False, 0, 1

    def lines() -> Iterator[str]:
        nonlocal ended, length
        for number, found in enumerate(_LINE.finditer(text)):
            if number == MOST_LINES:
                raise _too_large(source, f"{MOST_LINES:,} lines", "Delete the empty rows, or split it.")
            if (length := length + len(found[0])) > LONGEST_ROW:
                advice = "Shorten it, or close its quotation marks."
                raise _too_large(f"{source}, line {line}", f"{LONGEST_ROW:,} characters in a row", advice)
            yield found[0]
        ended = True

    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=padded)
    try:
        for cells in reader:
            # The reader asks for a line past the last only to finish a quoted cell. Its strict mode
            # would catch that too, but refuses a space after a closing quote.
            if ended:
                raise csv.Error
            stop_if_cancelled()
            if len(cells) > MOST_COLUMNS:
                raise _too_large(f"{source}, line {line}", f"{MOST_COLUMNS:,} columns", "Delete some.")
            if "".join(cells).strip():
                yield line, cells
            line, length = reader.line_num + 1, 0
    except csv.Error:
        message = (
            f"{source}, line {line}: a quotation mark opens a cell and none closes it. Add or remove one."
        )
        raise InputError(message, "bad-table") from None


def _top_rows(text: str, separator: str, source: str) -> Iterator[tuple[int, list[str]]]:
    try:
        yield from islice(_rows(text, separator, source), TITLE_ROWS)
    except LimitError:
        raise
    except InputError:
        return  # under the wrong separator, quotation marks need not pair up


def find_columns(cells: Iterable[str], columns: Mapping[str, Collection[str]]) -> dict[str, int]:
    """Where each of our names stands in a header."""
    keys = [heading_key(cell) for cell in cells]
    found = {}
    for name, headings in columns.items():
        places = (keys.index(key) for key in map(heading_key, headings) if key in keys)
        if (place := next(places, None)) is not None:
            found[name] = place
    return found


@lru_cache(maxsize=256)
def heading_key(heading: str) -> str:
    """One key for "Start time (s)" and "start_time", and another for "Start time (ms)"."""
    composed = unicodedata.normalize("NFC", heading.casefold())
    return re.sub(rf"[(\[](?:{_UNIT}|en|en[-_]\w\w)[)\]]|[\W_]", "", composed) or composed.strip()
