"""The strings of Velenis and others (2023): `style~Swing,tonality~G,bar~4/4,chord~Am7@0.0,...,end`."""

import re
from collections.abc import Iterator

from pianoprint.charts.chart import Chart
from pianoprint.charts.chords import dashes_as_flats
from pianoprint.charts.keys import parse_key
from pianoprint.charts.readers import bars
from pianoprint.charts.readers.bars import WrittenBar
from pianoprint.errors import InputError
from pianoprint.notation.directions import whole_order
from pianoprint.notation.repeats import MAX_BARS, Marks, too_long

BAR = re.compile(r"bar ?[~\u223c] ?\d", re.I)

_ESCAPE = re.compile(r"\\{1,2}u(?![dD][89a-fA-F])([0-9a-fA-F]{4})")
_FIELD = re.compile(
    r"(?P<name>\b[A-Za-z]{1,20}) ?[~\u223c](?P<value>[^,\"\n]*)"
    r"|\b(?P<word>repeat_?start|repeat_?end|end)\b(?= *(?:[,\"'\n]|\Z))"
    r"|,\s*|(?P<line>\n)(?! *,)",
    re.I,
)
_ONSET = re.compile(r"\d{1,3}(\.\d*)?")
_STATED = ("title", "composer", "year", "style", "tonality", "tempo")


def read(text: str, *, source: str) -> Iterator[Chart | InputError]:
    """A string stops at `end` or with its line. Text in front of it is its title."""
    text = _unescaped(text.replace("\r\n", "\n").replace("\r", "\n"))
    for number, (before, fields) in enumerate(_strings(text), 1):
        stated = {name: value for name, value in reversed(fields) if name in _STATED}
        untitled = bars.title_from(source) + (f" {number}" if number > 1 else "")
        title = stated.get("title") or before or untitled
        try:
            yield _chart(title, fields, stated)
        except InputError as error:
            yield bars.named(error, title)


def _unescaped(text: str) -> str:
    """`re.sub` would hold two strings for every escape at once."""
    plain, end = bytearray(), 0
    for escape in _ESCAPE.finditer(text):
        plain += (text[end : escape.start()] + chr(int(escape[1], 16))).encode()
        end = escape.end()
    return plain.decode() + text[end:]


def _strings(text: str) -> Iterator[tuple[str, list[tuple[str, str]]]]:
    fields: list[tuple[str, str]] = []
    before, end = "", 0
    for field in _FIELD.finditer(text):
        name = (field["name"] or field["word"] or "").lower().replace("_", "")
        if fields and (field["line"] or name == "end"):
            yield before, fields
            fields, end = [], field.end()
        elif name and name != "end":
            if not fields:
                before = text[end : field.start()].strip(" \t\n\"',:;[]{}").rpartition("\n")[2][:200]
            fields.append((name, (field["value"] or "").strip()))
            if len(fields) > bars.MAX_SIGNS:
                raise too_long()
    if fields:
        yield before, fields


def _chart(title: str, fields: list[tuple[str, str]], stated: dict[str, str]) -> Chart:
    written: list[WrittenBar] = []
    marks: list[Marks] = []
    warnings: list[str] = []
    coming, coming_marks = WrittenBar(), Marks()
    for name, value in fields:
        # What opens a bar may stand before its `bar~` or just after it.
        fresh = written and not written[-1].chords
        bar, mark = (written[-1], marks[-1]) if fresh else (coming, coming_marks)
        if name == "bar" or (name == "chord" and not written):
            if len(written) >= MAX_BARS:
                raise too_long()
            coming.metre = bars.parse_metre(value) or coming.metre
            written.append(coming)
            marks.append(coming_marks)
            coming, coming_marks = WrittenBar(metre=coming.metre), Marks()
        if name == "chord":
            _add_chord(value, written[-1], len(written), warnings)
        elif name == "section":
            bar.section = bars.section_name(value)
        elif name == "repeatstart":
            mark.start_repeat = True
        elif name == "repeatend" and marks:
            marks[-1].end_repeat = True
        elif name == "ending" and re.fullmatch("[1-9]", value):
            mark.endings = (int(value),)
        elif name not in (*_STATED, "bar") or (name == "bar" and not bars.parse_metre(value)):
            bars.warn(warnings, f'Bar {len(written) or 1}: cannot read "{name}~{value[:40]}".')
    return Chart(
        title,
        bars.play(written, whole_order(marks)),
        stated.get("composer") or None,
        bars.year_in(stated.get("year", "")),
        parse_key(dashes_as_flats(stated.get("tonality", ""))),
        stated.get("style") or None,
        warnings=tuple(warnings),
    )


def _add_chord(value: str, bar: WrittenBar, number: int, warnings: list[str]) -> None:
    symbol, _, onset = (part.strip() for part in value.partition("@"))
    onset = onset or "0"
    if not _ONSET.fullmatch(onset) or float(onset) >= bars.quarters(bar.metre):
        bars.warn(warnings, f'Bar {number}: "{value[:40]}" is on no beat of the bar, so it is left out.')
        return
    chord = bars.chord_or_warning(dashes_as_flats(symbol), number, warnings, written=symbol)
    if any(at == float(onset) for at, _ in bar.chords):
        bars.warn(warnings, f'Bar {number}: "{value[:40]}" shares its beat, so it is left out.')
    elif len(bar.chords) <= bars.MAX_CHORDS_IN_BAR:
        bar.chords = sorted([*bar.chords, (float(onset), chord)], key=lambda event: event[0])
