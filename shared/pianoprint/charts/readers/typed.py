"""Typed charts: which lines are titles, which are facts and which are music."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pianoprint.charts.chart import Chart
from pianoprint.charts.chords import is_chord
from pianoprint.charts.keys import parse_key
from pianoprint.charts.readers import bars
from pianoprint.charts.readers.typed_bars import Staff, plain_line, signs_in
from pianoprint.errors import InputError, LimitError
from pianoprint.notation.directions import whole_order
from pianoprint.notation.repeats import MAX_BARS, too_long

MAX_LINE = 100_000  # characters
MAX_PROSE = 2_000  # lines running without any music

_FACTS = {
    "title": "title|song|tune|name",
    "composer": "composers?|composed by|music by|music|by|author",
    "year": "year|date",
    "key": "key|tonality",
    "feel": "feel|style|groove",
    "harmonic_style": "harmonic[ _]style",
    "metre": "time signature|time|metre|meter",
    "other": "tempo|bpm|form|capo|lyrics|words|artist|source|notes?|comment|genre",
}
_FACT = re.compile("|".join(f"(?P<{name}>{words})" for name, words in _FACTS.items()), re.I)
_STATEMENT = re.compile(r"([A-Za-z_ ]{2,16}?) ?[:=] ?(.*)|(?i:(key)(?: of)?|((?:composed |music )?by)) (.+)")
_NEXT_FACT = re.compile(r"[,;|]? (?=(?:key|composer|year|tempo|style|feel|time) ?[:=])", re.I)
_LETTER = re.compile(r"[A-G](?:[1-4]|'{0,3})")  # alone on a line: a section, if there are bar lines
_RULE = re.compile(r"[-=_*~#`+|: ]*")


@dataclass
class _Sheet:
    facts: dict[str, str] = field(default_factory=dict)
    lines: list[str] = field(default_factory=list)  # music, and the signs between its lines
    remarks: list[str] = field(default_factory=list)
    heading: str = ""  # the first line of plain text above the music
    symbols: int = 0
    chords: int = 0  # the symbols that can be read


def read(text: str, *, source: str) -> Iterator[Chart | InputError]:
    found = False
    for sheet in _sheets(text):
        title = (sheet.facts.get("title") or sheet.heading or bars.title_from(source))[:200]
        found = True
        try:
            yield _chart(sheet, title)
        except InputError as error:
            yield bars.named(error, title)
    if not found:
        raise _no_chart()


def _no_chart() -> InputError:
    message = 'this is text with no bars of chords in it. Type them like "| Dm7 G7 | Cmaj7 |".'
    return InputError(message, "not-a-chart")


def _sheets(text: str) -> Iterator[_Sheet]:
    """A title after a chart's music begins the next chart, once music follows it."""
    sheet: _Sheet | None = None
    above = _Sheet()  # whatever has come since the last line of music
    gap, prose = True, 0
    for raw in bars.lines_of(text):
        if len(raw) > MAX_LINE:
            message = f"a line is longer than {MAX_LINE:,} characters. Break it at a bar line."
            raise LimitError(message, "chart-too-long")
        line = plain_line(raw.replace("\ufeff", "").replace("\u200b", ""))
        if _RULE.fullmatch(line) and not re.fullmatch(r"[|: ]+", line):
            gap = True
            continue
        if (prose := prose + 1) > MAX_PROSE:
            raise _no_chart()
        if line.startswith(("# ", "##", "// ")) or (line[0] == line[-1] == "*"):
            line = line.strip("#/* ") or line
        if facts := _facts(line):
            above.facts = facts | above.facts
            if "metre" in facts:
                above.lines += re.findall(r"\d+/\d+", facts["metre"])[:1]
            continue
        signs = signs_in(line)
        symbols = [text for kind, text in signs if kind == "symbol"]
        chords = sum(map(is_chord, symbols))
        if not _is_music(line, symbols, chords, follows=sheet is not None and not gap):
            if _LETTER.fullmatch(line) or (not symbols and any(kind != "aside" for kind, _ in signs)):
                above.lines.append(line)
            elif (
                symbols
                and (not sheet or (gap and not line[0].islower()))
                and not above.heading
                and not above.lines
            ):
                above.heading = line
            else:
                above.remarks.append(line)
            continue
        titled = "title" in above.facts or "composer" in above.facts
        if sheet is None or titled or (above.heading and "title" not in sheet.facts):
            if sheet:
                yield sheet
            sheet = above
            sheet.remarks = []
        else:
            _join(sheet, above)
        sheet.lines.append(line)
        sheet.symbols += len(symbols)
        sheet.chords += chords
        if len(sheet.lines) > MAX_BARS or sheet.symbols > bars.MAX_SIGNS:
            raise too_long()
        above, gap, prose = _Sheet(), False, 0
    if sheet:
        if "title" not in above.facts:
            _join(sheet, above)
        yield sheet
        if "title" in above.facts:
            yield above


def _join(sheet: _Sheet, below: _Sheet) -> None:
    sheet.facts = below.facts | sheet.facts
    sheet.lines += below.lines
    sheet.remarks += filter(None, [below.heading, *below.remarks])


def _facts(line: str) -> dict[str, str]:
    """What a line such as "Key: F, Tempo: 120" or "{title: Solar}" states."""
    facts = {}
    for part in _NEXT_FACT.split(line.strip("{}").replace("**", "")):
        statement = _STATEMENT.fullmatch(part)
        name = statement and _FACT.fullmatch(statement[1] or statement[3] or statement[4])
        if not (statement and name and name.lastgroup):
            return {}
        value = (statement[2] or statement[5] or "").strip()
        # "Key Largo" and "By Myself" are titles.
        if (statement[3] and not parse_key(value)) or statement[4] == "By":
            return {}
        facts[name.lastgroup] = value
    return facts


def _is_music(line: str, symbols: list[str], chords: int, *, follows: bool) -> bool:
    if "|" in line:
        return bool(chords) or (line[0] in "|[:" and (follows or bool(symbols)) and len(line) > 2)
    # Without bar lines, words such as "Go" and "a" would pass for chords.
    if chords < 2:
        return len(symbols) == chords == 1 and (follows or line[-1].isdigit()) and not _LETTER.fullmatch(line)
    return chords >= 0.75 * len(symbols) and any(
        symbol[0].isupper() or symbol[-1].isdigit() for symbol in symbols
    )


def _chart(sheet: _Sheet, title: str) -> Chart:
    if sheet.symbols > 8 and sheet.chords < sheet.symbols / 4:
        raise _no_chart()
    staff = Staff()
    barred = [line for line in sheet.lines if "|" in line]
    fenced = any(line.startswith("|") for line in barred)
    margin = [line.partition("|")[0].strip() for line in barred if line.endswith("|")]
    lettered = len(margin) == len(barred) and {"A", "B"} <= set(margin) <= set("ABCD") and margin[0] == "A"
    if lettered:
        fenced = True
        staff.warnings.append("The letters that begin the lines are taken as sections. Put | before a chord.")
    if not barred:
        staff.warnings.append("There are no bar lines, so each chord is taken as one bar.")
    for line in sheet.lines:
        staff.add(signs_in(line, fenced=fenced or bool(barred and _LETTER.fullmatch(line))))
    staff.finish()
    for remark in sheet.remarks:
        bars.warn(staff.warnings, f'The line "{remark[:60]}" is not music, so it is left out.')
    facts = sheet.facts
    key = parse_key(facts.get("key", ""))
    if facts.get("key") and not key:
        bars.warn(staff.warnings, f'Cannot read the key "{facts["key"][:40]}". Write it like Eb or C minor.')
    return Chart(
        title,
        bars.play(staff.written, whole_order(staff.marks)),
        facts.get("composer") or None,
        bars.year_in(facts.get("year", "")),
        key,
        facts.get("feel") or None,
        facts.get("harmonic_style") or None,
        tuple(staff.warnings),
    )
