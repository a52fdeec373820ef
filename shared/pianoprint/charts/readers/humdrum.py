"""Humdrum's **jazz, as the iRb corpus writes it."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pianoprint.charts.chart import Chart, Chord, Key
from pianoprint.charts.chords import dashes_as_flats, pitch_class
from pianoprint.charts.readers import bars
from pianoprint.charts.readers.bars import WrittenBar
from pianoprint.errors import InputError
from pianoprint.notation.repeats import MAX_BARS, too_long

SIGNATURE = re.compile(r"(?<![^\r\n])[ \t]{0,16}(?:\*\*[A-Za-z]+ *(?:[\t\r\n]|\Z)|\*M\d+/\d|!!!OTL:)")

_RECORD = re.compile(r"!!!\s*([A-Za-z]{3})\d*(?:@+\w*)?[:\s]\s*(.*)")
_KEY = re.compile(r"\*([A-Ga-g][-#]?):(\w*)")
_EVENT = re.compile(r"(\d{0,3})(\.{0,4})(.*)")
_ALTERNATE = re.compile(r"\([A-G].*")
_MINOR_MODES = ("dor", "phr", "aeo", "loc")


def read(text: str, *, source: str) -> Iterator[Chart | InputError]:
    """One chart for each **jazz line, so that files may be joined end to end."""
    for lines in _pieces(text):
        records: dict[str, str] = {}
        for line in lines:
            if line.startswith("!!!") and (record := _RECORD.match(line)) and record[2]:
                records.setdefault(record[1].upper(), record[2])
        title = records.get("OTL") or bars.title_from(source)
        try:
            yield _chart(lines, title, records)
        except InputError as error:
            yield bars.named(error, title)


def _pieces(text: str) -> Iterator[list[str]]:
    lines: list[str] = []
    before: set[str] = set()  # how the lines above the spine begin
    opened = ended = False
    for line in bars.lines_of(text):
        line = (
            line[: bars.MAX_SIGNS].strip(" \ufeff\xa0").rstrip()
        )  # split whole, a line could fill the memory
        header = line.lstrip().startswith("**")
        # Records after the end are this piece's, up to a title or composer that starts the next.
        if opened and (header or (ended and line[:6] in ("!!!OTL", "!!!COM") and line[:6] in before)):
            yield lines
            lines, before, opened, ended = [], set(), False, False
        opened, ended = opened or line.lstrip().startswith("*"), ended or line.startswith("*-")
        if not opened:
            before.add(line[:6])
        if line:
            lines.append(line.lstrip())
        if len(lines) > bars.MAX_SIGNS:
            raise too_long()
    if opened:
        yield lines


def _tokens(lines: list[str]) -> Iterator[str]:
    """The **jazz spine, from among any others."""
    spine = None
    for line in lines:
        if line[0] == "!":
            continue
        cells = line.split("\t")
        if spine is None and line[0] == "*" and not line.startswith("**"):
            spine = 0  # one chart of iRb lacks its **jazz line
        if spine is None:
            if line.startswith("**"):
                names = [cell.strip().lower() for cell in cells]
                if "**jazz" not in names:
                    message = f'this Humdrum has "{line[:40]}" and no **jazz spine. Only **jazz holds chords.'
                    raise InputError(message, "not-a-chart")
                spine = names.index("**jazz")
        elif spine < len(cells):
            token = cells[spine].strip()
            if token == "*-":
                return
            spine += cells[:spine].count("*^") - cells[:spine].count("*-")
            spine -= sum(cells[index] == cells[index + 1] == "*v" for index in range(spine - 1))
            if token not in ("", "."):
                yield token


@dataclass
class _Spine:
    written: list[WrittenBar] = field(default_factory=list)
    passages: dict[str, list[int]] = field(default_factory=lambda: {"": []})
    warnings: list[str] = field(default_factory=list)
    events: list[tuple[float, Chord | None]] = field(default_factory=list)  # (length, chord) in the open bar
    passage: str = ""
    section: str | None = None
    metre: tuple[int, int] = (4, 4)

    def add(self, token: str) -> None:
        event = _EVENT.match(token)
        assert event
        length = 4 / (int(event[1]) or 0.5) * (2 - 0.5 ** len(event[2])) if event[1] else 1.0
        symbol = _ALTERNATE.sub("", event[3][:80]).replace(";", "").replace("*", "")
        # iRb has "7u" for a few of its 7sus.
        symbol = dashes_as_flats(re.sub(r"(?<=\d)u$", "sus", symbol))
        number = len(self.written) + 1
        chord = None if symbol == "r" else bars.chord_or_warning(symbol, number, self.warnings, written=token)
        self.events.append((length, chord))
        if len(self.events) > bars.MAX_CHORDS_IN_BAR:
            self.close()

    def close(self) -> None:
        if not self.events:
            return
        if len(self.written) >= MAX_BARS:
            raise too_long()
        # Lengths that do not add up to the metre still give the proportions.
        scale = bars.quarters(self.metre) / sum(length for length, _ in self.events)
        chords, at = [], 0.0
        for length, chord in self.events:
            chords.append((round(at * scale, 3), chord))
            at += length
        self.passages[self.passage].append(len(self.written))
        self.written.append(WrittenBar(chords, self.metre, self.section))
        self.events, self.section = [], None

    def begin(self, label: str) -> None:
        self.close()
        self.passage = label
        self.passages.setdefault(label, [])
        # N1, N2, ToCod and Sign are parts of a section, and leave a section that has no bar yet to begin.
        if not re.fullmatch(r"N\d+\w?", label):
            self.section = bars.section_name(label) or self.section

    def order(self, expansion: list[str] | None) -> list[int]:
        if expansion is None:
            return list(range(len(self.written)))
        order = list(self.passages[""])
        for label in expansion:
            if label not in self.passages:
                bars.warn(self.warnings, f'The list of sections names "{label[:40]}", which is not written.')
            order += self.passages.get(label, [])
            if len(order) > MAX_BARS:
                raise too_long()
        return order or list(range(len(self.written)))


def _chart(lines: list[str], title: str, records: dict[str, str]) -> Chart:
    spine = _Spine()
    key = expansion = None
    for token in _tokens(lines):
        if token[0] == "=":
            spine.close()
        elif token[0] != "*":
            spine.add(token)
        elif token.startswith("*>["):
            expansion = [label.strip() for label in token[3:].rstrip("]").split(",") if label.strip()]
        elif token.startswith(("*M", "*>M")) and "/" in token:
            written = token.lstrip("*>M")
            if metre := bars.parse_metre(written.rstrip(".")):
                spine.close()
                spine.metre = metre
        elif token.startswith(("*>", "*Section")) and "[" not in token:
            spine.begin(token.lstrip("*>").strip())
        elif key is None and (stated := _KEY.fullmatch(token)):
            minor = stated[2] in _MINOR_MODES if stated[2] else stated[1][0].islower()
            key = Key(pitch_class(stated[1].replace("-", "b")), minor)
    spine.close()
    played = bars.play(spine.written, spine.order(expansion))
    year = bars.year_in(records.get("ODT", ""))
    return Chart(title, played, records.get("COM"), year, key, warnings=tuple(spine.warnings))
