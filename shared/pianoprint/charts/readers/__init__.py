"""Chord charts, in the formats that musicians have them in. The content tells which, not the file's name."""

import io
import re
from collections.abc import Iterator
from zipfile import ZipFile

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.charts.chart import Chart
from pianoprint.charts.readers import humdrum, ireal, musicxml, paper, typed
from pianoprint.charts.readers.bars import named
from pianoprint.charts.readers.ireal_links import LINK
from pianoprint.errors import InputError, LimitError
from pianoprint.io.files import wanted_members
from pianoprint.io.large_files import turn_to_read
from pianoprint.io.sizes import check_size
from pianoprint.io.text import decoded
from pianoprint.io.zips import member_name, read_member, zip_in
from pianoprint.limits import Limits
from pianoprint.notation.musicxml import unpacked_size
from pianoprint.notation.repeats import MAX_BARS

CHART_SUFFIXES = (
    ".jazz", ".krn", ".hum", ".txt", ".text", ".chart", ".irealb", ".irealbook", ".html", ".htm",
    ".musicxml", ".xml", ".mxl",
)  # fmt: skip
MAX_CHARTS = 20_000  # in one file
MAX_BARS_IN_ALL = 1_000_000  # as played: a few repeat signs can stand for a great many
MAX_CHORDS_IN_ALL = 1_500_000

_PAPERWORK = frozenset({"readme", "license", "licence", "copying", "notice"})
_EXPORT = "Export the chart as MusicXML or an iReal Pro link, or type its bars."
_OTHER_FILES = {
    (b"MThd",): "MIDI, which holds notes",
    (b"%PDF",): "a PDF",
    (b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "a picture",
    (b"RIFF", b"ID3", b"fLaC", b"OggS"): "audio",
    (b"{\\rtf", b"\xd0\xcf\x11\xe0"): "a word processor's document",
}
_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_XML = re.compile(r"\s*<(?:\?xml|!--|!DOCTYPE score|score-)")
_PAGE = re.compile(r"<(?:!doctype html|html)", re.I)


def is_chart_file(name: str) -> bool:
    """Whether a file of this name, in a folder or a zip, is read."""
    name = name.lower()
    return name.endswith(CHART_SUFFIXES) and name.partition(".")[0] not in _PAPERWORK


def read_charts(data: bytes, *, source: str, limits: Limits) -> Iterator[Chart | InputError]:
    """Each chart of a file or a zip, or that chart's error. A file that cannot be read at all raises.

    All are read before the first is given, so that a refusal comes before any work is done on them.
    """
    check_size(len(data), limits, "chart", cause="chart-too-large")
    if data.startswith(_ZIP):
        with _opened(data) as archive, turn_to_read(sum(member.file_size for member in archive.infolist())):
            found = _counted(_zipped(archive, data, source, limits))
    else:
        with turn_to_read(len(data)):
            found = _counted(_single(data, source, limits))
    if not found:
        message = f"this holds no charts. In a zip, their names must end in {', '.join(CHART_SUFFIXES)}."
        raise InputError(message, "no-charts")
    return iter(found)


def _counted(charts: Iterator[Chart | InputError]) -> list[Chart | InputError]:
    found: list[Chart | InputError] = []
    bars = chords = 0
    for chart in charts:
        stop_if_cancelled()
        found.append(chart)
        if isinstance(chart, Chart):
            bars += len(chart.bars)
            chords += sum(len(bar.chords) for bar in chart.bars)
        else:
            bars += MAX_BARS * isinstance(chart, LimitError)
        if len(found) > MAX_CHARTS or bars > MAX_BARS_IN_ALL or chords > MAX_CHORDS_IN_ALL:
            most = f"{MAX_CHARTS:,} charts, {MAX_BARS_IN_ALL:,} bars or {MAX_CHORDS_IN_ALL:,} chords"
            raise LimitError(f"this holds more than {most}. Split it.", "too-many-charts")
    return found


def _single(data: bytes, source: str, limits: Limits) -> Iterator[Chart | InputError]:
    if data.startswith(_ZIP):
        return musicxml.read(data, source=source, limits=limits)
    for starts, kind in _OTHER_FILES.items():
        if data.startswith(starts):
            raise InputError(f"this is {kind}, not a chord chart. {_EXPORT}", "not-a-chart")
    text = decoded(data)
    if not data or not text.strip():
        raise InputError("this file is empty. Name one that holds a chart.", "empty")
    if "\0" in text:
        raise InputError(f"this is binary data, not a chord chart. {_EXPORT}", "not-a-chart")
    page = _PAGE.search(text, 0, 2000)
    if _XML.match(text) and not page:
        return musicxml.read(data, source=source, limits=limits)
    if LINK.search(text):
        return ireal.read(text, source=source)
    if page:
        raise InputError(f"this web page has no iReal Pro link in it. {_EXPORT}", "not-a-chart")
    if humdrum.SIGNATURE.search(text):
        return humdrum.read(text, source=source)
    if paper.BAR.search(text):
        return paper.read(text, source=source)
    return typed.read(text, source=source)


def _opened(data: bytes) -> ZipFile:
    if data.count(b"PK\x01\x02") > 3 * MAX_CHARTS:  # loose, since folders have entries too
        raise LimitError(f"this zip holds more than {MAX_CHARTS:,} files. Split it.", "too-many-charts")
    return zip_in(io.BytesIO(data), if_damaged="this zip or .mxl file is damaged. Make it again.")


def _zipped(archive: ZipFile, data: bytes, source: str, limits: Limits) -> Iterator[Chart | InputError]:
    names = set(archive.namelist())
    if "[Content_Types].xml" in names or "content.xml" in names:
        raise InputError(f"this is an office document, not a chord chart. {_EXPORT}", "not-a-chart")
    if "META-INF/container.xml" in names:
        yield from _single(data, source, limits)
        return
    members = wanted_members(archive.infolist(), is_chart_file)
    size = sum(member.file_size for member in members)
    for member in members:
        if size > limits.max_chart_bytes:
            break
        name = member_name(member)
        try:
            content = read_member(archive, member)
            if content.startswith(_ZIP):  # an .mxl among them unpacks again
                size += unpacked_size(content)
            if size <= limits.max_chart_bytes:
                yield from _single(content, name, limits)
        except InputError as error:
            yield named(error, name)
    check_size(size, limits, "chart", what="this zip, unpacked,", cause="chart-too-large")
