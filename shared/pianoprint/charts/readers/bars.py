"""What every reader does on the way from written bars to played ones."""

import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from pianoprint.charts.chart import Bar, Chord
from pianoprint.charts.chords import parse_chord
from pianoprint.errors import InputError

MAX_WARNINGS = 50  # of one chart
MAX_CHORDS_IN_BAR = 32
MAX_SIGNS = 100_000  # lines, fields or symbols of one chart: ten for each bar of the longest

Chords = list[tuple[float, Chord | None]]  # with their onsets in quarter notes

_LETTER = re.compile(r"([A-Za-z])\s?(?:\d{1,2}|['\u2019\u2032]+)?")
_PARTS = (
    "intro", "verse", "pre-chorus", "prechorus", "chorus", "refrain", "bridge", "interlude",
    "head", "solo", "vamp", "tag", "coda", "outro", "ending",
)  # fmt: skip
_PART = re.compile(rf"({'|'.join(_PARTS)})(?:duction|s)?\s?\d{{0,2}}")


@dataclass(slots=True)
class WrittenBar:
    """Its first chord may come late or never: what is held over depends on the bar played before."""

    chords: Chords = field(default_factory=list)
    metre: tuple[int, int] = (4, 4)
    section: str | None = None


def lines_of(text: str) -> Iterator[str]:
    """One at a time, so that a text past a limit is refused before all of it is split."""
    return (line.rstrip("\n") for line in io.StringIO(text, newline=None))


def quarters(metre: tuple[int, int]) -> float:
    return 4 * metre[0] / metre[1]


def parse_metre(text: str) -> tuple[int, int] | None:
    match = re.fullmatch(r"([1-9]\d?)/(1|2|4|8|16|32)", text)
    return (int(match[1]), int(match[2])) if match else None


def section_name(label: str) -> str | None:
    """A2 and A' are "A", and Verse 1 is "verse". None for a label that names no section."""
    label = label.strip().lower().removeprefix("section").removesuffix("section").strip()
    if match := _LETTER.fullmatch(label):
        return match[1].upper()
    return match[1] if (match := _PART.fullmatch(label)) else None


def warn(warnings: list[str], text: str) -> None:
    if len(warnings) < MAX_WARNINGS:
        warnings.append(text)
    elif len(warnings) == MAX_WARNINGS:
        warnings.append("Further warnings are left out.")


def chord_or_warning(
    symbol: str, bar: int, warnings: list[str], *, written: str | None = None
) -> Chord | None:
    """A symbol that cannot be read counts as no chord. `bar` counts the written bars from 1."""
    try:
        return parse_chord(symbol)
    except InputError:
        warn(warnings, f'Bar {bar}: cannot read the chord "{(written or symbol)[:40]}", so it is left out.')
        return None


def check_chords(written: Sequence[WrittenBar], order: Iterable[int]) -> None:
    for index in order:
        if len(written[index].chords) > MAX_CHORDS_IN_BAR:
            message = f"bar {index + 1} holds more than {MAX_CHORDS_IN_BAR} chords. Put in the bar lines."
            raise InputError(message, "bad-chart")


def play(written: Sequence[WrittenBar], order: Sequence[int]) -> tuple[Bar, ...]:
    """The bars in the order played, each with a chord on its first beat and none struck twice running."""
    check_chords(written, order)
    bars = []
    held: Chord | None = None
    latest: dict[int, Bar] = {}  # so that a repeat takes no memory of its own
    for index in order:
        bar = written[index]
        chords = [] if bar.chords and bar.chords[0][0] == 0 else [(0.0, held)]
        for at, held in bar.chords:
            if not chords or held != chords[-1][1]:
                chords.append((at, held))
        played = Bar(tuple(chords), bar.metre, bar.section)
        if latest.get(index) != played:
            latest[index] = played
        bars.append(latest[index])
    if not any(chord for bar in bars for _, chord in bar.chords):
        raise InputError("there is no chord here that can be read. Spell them like Dm7 or G7b9.", "no-chords")
    return tuple(bars)


def named(error: InputError, title: str) -> InputError:
    """The error of one chart among many."""
    return type(error)(f'"{title[:200]}": {error}', error.cause)


def title_from(source: str) -> str:
    """The title of a chart that states none: its file's name."""
    name = re.split(r"[/\\]", source)[-1]
    return name.rpartition(".")[0] or name or "Untitled"


def year_in(text: str) -> int | None:
    """The first year of "1959", "1959/05/04", "c. 1930" or "1928-1930"."""
    match = re.search(r"(?<!\d)(?:1[5-9]|20)\d\d(?!\d)", text)
    return int(match[0]) if match else None
