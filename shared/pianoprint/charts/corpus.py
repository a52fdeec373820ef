"""Charts to train on: a file, folder or zip of them, with labels from any CSV among them."""

import hashlib
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from unicodedata import normalize
from zipfile import ZIP_DEFLATED, ZipFile

from pianoprint.charts.chart import Chart
from pianoprint.charts.files import charts_at
from pianoprint.charts.keys import parse_key
from pianoprint.charts.readers import MAX_BARS_IN_ALL, MAX_CHORDS_IN_ALL, is_chart_file
from pianoprint.charts.titles import title_key
from pianoprint.corpus.report import ImportReport, Unreadable, label, printable
from pianoprint.errors import InputError, LimitError
from pianoprint.io.files import Source, is_folder_or_zip, is_litter, is_table, read_sources, sources_at
from pianoprint.io.tables import Row, check_rows_in_all, read_table
from pianoprint.limits import Limits

NAMING = {
    "title": ("title", "tune", "song", "song title", "chart", "name"),
    "file": ("file", "path", "file name", "file path"),
}
LABELS = {
    "composer": ("composer", "composers", "writer"),
    "year": ("year", "date", "composed"),
    "form": ("form", "structure"),
    "tonality": ("tonality", "key"),
    "genre": ("genre",),
    "harmonic_style": ("harmonic style", "harmony", "style"),
}
_BLANK = frozenset({"", "-", "?", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "unknown"})


@dataclass
class ChartCorpus:
    charts: list[Chart] = field(default_factory=list)
    # For each chart, what a CSV says of it, by head. A year is "1959", and a tonality is str(Key).
    labels: list[dict[str, str]] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    @property
    def problems(self) -> list[str]:
        return [*(f"{fault.file}: {fault.error}" for fault in self.unreadable), *self.warnings]

    @property
    def sha256(self) -> str:
        """Of the charts and labels, and not of paths or order."""
        rows = sorted(
            hashlib.sha256(
                ascii(
                    (
                        c.title,
                        c.bars,
                        c.composer,
                        c.year,
                        c.key,
                        c.feel,
                        c.harmonic_style,
                        sorted(given.items()),
                    )
                ).encode()
            ).digest()
            for c, given in zip(self.charts, self.labels, strict=True)
        )
        return hashlib.sha256(b"".join(rows)).hexdigest()

    def report(self) -> ImportReport:
        return ImportReport(
            family="charts",
            layout=f"chord charts, {sum(map(bool, self.labels)):,} of them with labels from a CSV",
            sha256=self.sha256,
            listed=len(self.charts) + len(self.unreadable),
            charts=len(self.charts),
            recordings=0,
            versions=0,
            held_out=0,
            performers=[],
            unreadable=self.unreadable,
            duplicates=[],
            warnings=self.warnings,
        )


def read_chart_corpus(path: Path, *, limits: Limits) -> ChartCorpus:
    """A single file takes its labels from a CSV of the same name beside it."""
    corpus, root = ChartCorpus(), _root(path)
    places: dict[str, dict[str, list[int]]] = {column: defaultdict(list) for column in NAMING}
    bars = chords = 0
    for file, chart in charts_at(path, limits=limits):
        if isinstance(chart, InputError):
            corpus.unreadable.append(Unreadable.of(Path(file), chart, root=root))
            continue
        bars += len(chart.bars)
        chords += sum(len(bar.chords) for bar in chart.bars)
        if bars > MAX_BARS_IN_ALL or chords > MAX_CHORDS_IN_ALL:
            most = f"{MAX_BARS_IN_ALL:,} bars or {MAX_CHORDS_IN_ALL:,} chords"
            raise LimitError(f"This corpus has more than {most}. Leave some charts out.", "too-many-charts")
        place, named = len(corpus.charts), Path(label(Path(file), root))
        places["title"][title_key(chart.title, asides=True)].append(place)
        endings = {"/".join(named.parts[first:]) for first in range(len(named.parts))}
        for key in {_file_key(ending) for ending in (*endings, named.stem)}:
            places["file"][key].append(place)
        corpus.charts.append(chart)
        corpus.labels.append({})
    rows_in_all = 0
    for source, data in read_sources(_tables(path, limits), limits=limits, kind="chart"):
        name = label(Path(source.name), root)
        try:
            if isinstance(data, InputError):
                raise data
            rows = _rows(data, name)
        except InputError as error:
            corpus.unreadable.append(Unreadable.of(Path(source.name), error, root=root))
            continue
        check_rows_in_all(rows_in_all := rows_in_all + len(rows), name)
        for row in rows:
            _apply(row, f"{name}, line {row.line}", places, corpus)
    spellings: dict[tuple[str, str], str] = {}  # "Bebop" and "bebop" are one class
    for given in corpus.labels:
        for head, value in given.items():
            given[head] = spellings.setdefault((head, value.casefold()), value)
    return corpus


def holds_charts(path: Path, *, limits: Limits) -> bool:
    return any(isinstance(chart, Chart) for _, chart in charts_at(path, limits=limits))


def require_charts(path: Path, *, limits: Limits) -> None:
    if not holds_charts(path, limits=limits):
        file, error = next(charts_at(path, limits=limits), (str(path), "it is empty."))
        raise InputError(printable(f"No chart in this corpus can be read. {file}: {error}"), "empty-corpus")


def pack_charts(path: Path, target: Path, *, limits: Limits) -> list[Unreadable]:
    """Write a file or a folder of charts as a zip, and return the files that had to be left out."""
    left_out, root = [], _root(path)
    sources = sources_at(path, is_chart_file, limits=limits) + _tables(path, limits)
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for source, data in read_sources(sources, limits=limits, kind="chart"):
            if isinstance(data, InputError):
                left_out.append(Unreadable.of(source.path, data, root=root))
                continue
            name = label(source.path, root)
            if source.path == path and (is_litter(name) or not is_chart_file(name)):
                name = f"_{name}.txt"  # named outright, so it must be found again
            archive.writestr(name, data)
    return left_out


def _root(path: Path) -> Path:
    return path if is_folder_or_zip(path) else path.parent


def _tables(path: Path, limits: Limits) -> list[Source]:
    if is_folder_or_zip(path):
        return sources_at(path, is_table, limits=limits)
    beside = sorted(path.parent.glob("*"))
    return [
        Source(file) for file in beside if file.stem == path.stem and file != path and is_table(file.name)
    ]


def _rows(data: bytes, source: str) -> list[Row]:
    tables = []
    for naming in NAMING:
        try:
            tables.append(read_table(data, source=source, columns=NAMING | LABELS, required=[naming]))
        except InputError as error:
            if error.cause != "no-header":
                raise
    if table := next((table for table in tables if table.columns.keys() & LABELS), None):
        return table.rows
    message = f'found no header row. Add one with "title" or "file", and any of: {", ".join(LABELS)}.'
    raise InputError(message, "no-header")


def _apply(row: Row, where: str, places: dict[str, dict[str, list[int]]], corpus: ChartCorpus) -> None:
    title, file = row.named.get("title", ""), row.named.get("file", "")
    titled = places["title"].get(title_key(title, asides=True), []) if title else []
    filed = places["file"].get(_file_key(file), []) if file else []
    # In a playlist, the title picks the chart.
    found = sorted(set(titled) & set(filed)) if title and len(filed) > 1 else filed or titled
    if not found:
        corpus.warnings.append(
            printable(f'{where}: no chart is called "{(title or file)[:100]}". Check the spelling.')
        )
        return
    for head in LABELS:
        cell = " ".join(row.named.get(head, "").split())
        if cell.casefold() in _BLANK:
            continue
        if (value := _value(head, cell)) is None:
            example = "1959" if head == "year" else "Eb major"
            corpus.warnings.append(f'{where}: "{cell[:100]}" is not a {head}. Write one like "{example}".')
            continue
        earlier = {corpus.labels[place].setdefault(head, value) for place in found}
        if other := next((text for text in sorted(earlier) if text.casefold() != value.casefold()), None):
            corpus.warnings.append(f'{where}: the {head} was given before as "{other}", which is kept.')


def _value(head: str, cell: str) -> str | None:
    if head == "year":
        year = re.search(r"(?<!\d)([12])[,. ]?(\d{3})(?!\d)", cell)
        return year[1] + year[2] if year else None
    if head == "tonality":
        return str(key) if (key := parse_key(cell)) else None
    return cell


def _file_key(path: str) -> str:
    return normalize("NFC", path.replace("\\", "/").removeprefix("./").casefold())
