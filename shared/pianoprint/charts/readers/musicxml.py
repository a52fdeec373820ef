"""The chord symbols of a MusicXML score."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from xml.etree.ElementTree import Element

from pianoprint.charts.chart import Chart, Chord, Key
from pianoprint.charts.readers import bars
from pianoprint.charts.readers.bars import WrittenBar
from pianoprint.errors import InputError
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.notation.directions import whole_order
from pianoprint.notation.musicxml import Measure, Score, marks_of, number_of, text_of, with_score

_KINDS = {
    "major": "", "minor": "m", "augmented": "aug", "diminished": "dim", "power": "5", "pedal": "5",
    "major-sixth": "6", "minor-sixth": "m6", "suspended-second": "sus2", "suspended-fourth": "sus4",
    "dominant": "7", "dominant-seventh": "7", "major-seventh": "maj7", "minor-seventh": "m7",
    "diminished-seventh": "dim7", "augmented-seventh": "7#5", "half-diminished": "m7b5",
    "major-minor": "mmaj7", "dominant-ninth": "9", "major-ninth": "maj9", "minor-ninth": "m9",
    "augmented-ninth": "9#5", "dominant-11th": "11", "major-11th": "maj11", "minor-11th": "m11",
    "dominant-13th": "13", "major-13th": "maj13", "minor-13th": "m13",
    # Named by their function. These are the chords that sound the same over the same root.
    "Neapolitan": "", "Italian": "7no5", "French": "7b5", "German": "7", "Tristan": "m7b5",
}  # fmt: skip
_MINOR_MODES = ("minor", "aeolian", "dorian", "phrygian", "locrian")
# How many fifths the tonic lies above that of the major key with the same signature.
_MODES = {"major": 0, "ionian": 0, "lydian": -1, "mixolydian": 1, "dorian": 2, "minor": 3, "aeolian": 3}
_MODES |= {"phrygian": 4, "locrian": 5}

Placed = list[tuple[float, Chord | None]]


def read(data: bytes, *, source: str, limits: Limits = DEFAULT_LIMITS) -> Iterator[Chart | InputError]:
    """The one chart of a .musicxml, .xml or .mxl file. A file that is no score raises its error."""

    def chart_or_error(score: Score) -> Chart | InputError:
        title = score.title or bars.title_from(source)
        try:
            return _chart(score, title)
        except InputError as error:
            return bars.named(error, title)

    yield with_score(data, chart_or_error, limits=limits)


def _chart(score: Score, title: str) -> Chart:
    parts = sorted(filter(_harmonies, score.parts), key=_harmonies, reverse=True)
    if not parts:
        message = "this score has no chord symbols. Enter them as chord symbols, not as text, and export it."
        raise InputError(message, "no-chords")
    warnings: list[str] = []
    measures = max(parts, key=len)
    written = [WrittenBar(metre=measure.metre) for measure in measures]
    order = [index for index in whole_order(marks_of(score)) if index < len(written)]
    # The part with the most symbols leads, and the others fill the bars where it has none.
    for part in parts:
        for bar, chords in zip(written, _chords(part, warnings), strict=False):
            bar.chords = bar.chords or chords
    for part in score.parts:
        for bar, measure in zip(written, part, strict=False):
            names = (bars.section_name(mark.text or "") for mark in measure.element.iter("rehearsal"))
            bar.section = bar.section or next(filter(None, names), None)
    bars.check_chords(written, order)  # before the repeats multiply them
    lengths = [
        float(max(part[index].length for part in parts if index < len(part))) for index in range(len(written))
    ]
    whole = _whole_bars([(written[index], lengths[index]) for index in order])
    # iReal Pro exports its feel in the place of the lyricist.
    from_ireal = "ireal" in (text_of(score.root, "identification/encoding/software") or "").lower()
    return Chart(
        title,
        bars.play(whole, range(len(whole))),
        composer=score.composer,
        key=_key(parts[0]),
        feel=text_of(score.root, "identification/creator[@type='lyricist']") if from_ireal else None,
        warnings=tuple(warnings),
    )


def _harmonies(part: Sequence[Measure]) -> int:
    return sum(event.element.tag == "harmony" for measure in part for event in measure.events)


def _whole_bars(played: list[tuple[WrittenBar, float]]) -> list[WrittenBar]:
    """Join the halves of a bar that a repeat sign splits. A pickup is a bar only if it has a chord."""
    whole: list[WrittenBar] = []
    filled = 0.0
    section = None
    for count, (bar, length) in enumerate(played):
        full = bars.quarters(bar.metre)
        short = 0 < length < full
        late = [(round(at + full - length, 3), chord) for at, chord in bar.chords]
        if short and count == 0 and len(played) > 1 and played[1][1] > length:
            section = bar.section
            if any(chord for _, chord in late):
                whole.append(WrittenBar(late, bar.metre))
        elif short and abs(filled + length - full) < 1e-6:
            whole[-1].chords += late
            filled, section = 0.0, bar.section
        else:
            whole.append(replace(bar, chords=list(bar.chords), section=bar.section or section))
            filled, section = length, None
    return whole


def _chords(part: Sequence[Measure], warnings: list[str]) -> list[Placed]:
    """The chords of each measure, at concert pitch."""
    found: list[Placed] = []
    over: Placed = []  # pushed past the bar line by an offset
    semitones = repeating = 0
    for index, measure in enumerate(part):
        if measure.element.find("attributes/transpose") is not None:
            semitones = _transposition(measure)
        for sign in measure.element.iterfind("attributes/measure-style/measure-repeat"):
            repeating = int(number_of(sign, ".", 1)) if sign.get("type") == "start" else 0
        end = float(measure.length) or bars.quarters(measure.metre)
        # A warning names the bar as the score prints it.
        number = int(measure.number) if re.fullmatch(r"[0-9]{1,6}", measure.number) else index + 1
        placed, over = over, []
        for event in measure.events:
            if event.element.tag == "harmony" and event.element.get("type") != "alternate":
                written = _symbol(event.element)
                chord = bars.chord_or_warning(written, number, warnings)
                chord = chord and chord.transposed(semitones)
                at = max(0.0, float(event.at))
                (placed if at < end else over).append((at if at < end else 0.0, chord))
        if not placed and 0 < repeating <= index:
            found.append(found[index - repeating])
        else:
            found.append(_spread(placed, end))
    return found


def _spread(placed: Placed, end: float) -> Placed:
    """Symbols that hang on one note, with no offsets, share the time until the next symbol."""
    ordered = sorted(dict.fromkeys(placed), key=lambda pair: pair[0])
    groups = [(at, [chord for _, chord in group]) for at, group in groupby(ordered, lambda pair: pair[0])]
    ends = [at for at, _ in groups[1:]] + [end]
    return [
        (round(at + (until - at) * place / len(chords), 3), chord)
        for (at, chords), until in zip(groups, ends, strict=False)
        for place, chord in enumerate(chords)
    ]


def _symbol(harmony: Element) -> str:
    """The harmony as one would type it."""
    kind = text_of(harmony, "kind") or "major"
    shown = next((element.get("text", "") for element in harmony.iterfind("kind")), "").strip()
    if kind == "none":
        return "N.C."
    root = _note(harmony, "root")
    if not root:
        return f"degree {text_of(harmony, 'numeral/numeral-root', 'function') or '?'}"
    bass = _note(harmony, "bass")
    if kind not in _KINDS:
        quality = shown or _with_degrees("" if kind == "other" else kind, harmony)
    elif "alt" in shown:  # programs disagree on its notes
        quality = "7alt"
    else:
        # The seventh of a 7sus is often in the text alone.
        top = re.match(r"(?:7|9|13)(?=sus)", shown) if kind.startswith("suspended") else None
        quality = _with_degrees((top[0] if top else "") + _KINDS[kind], harmony)
    gap = " " if quality.startswith(("b", "#")) else ""
    return root + gap + quality + (f"/{bass}" if bass else "")


def _note(harmony: Element, name: str) -> str:
    alter = max(-3, min(3, round(number_of(harmony, f"{name}/{name}-alter"))))
    step = text_of(harmony, f"{name}/{name}-step")
    return step.upper() + "#" * alter + "b" * -alter if step else ""


def _with_degrees(quality: str, harmony: Element) -> str:
    words = []
    for degree in harmony.findall("degree")[:12]:
        value, alter = int(number_of(degree, "degree-value")), number_of(degree, "degree-alter")
        action = text_of(degree, "degree-type")
        if action == "subtract":
            words += [f"no{value}"] if value in (3, 5) else []
        elif value == 7:
            # An added seventh is minor unless it is raised.
            words += ["maj"] if alter > 0 else []
            words += [] if re.search("7|9|11|13", quality) else ["7"]
        elif alter:
            words.append(f"{'#' if alter > 0 else 'b'}{value}")
        elif action != "alter":
            words.append(f"add{value}")
    for added, suspended in (("add4", "sus4"), ("add11", "sus4"), ("add2", "sus2")):
        if "no3" in words and added in words:
            words = [word for word in words if word not in ("no3", added)] + [suspended]
    return " ".join([quality, *dict.fromkeys(words)]).strip()


def _transposition(measure: Measure) -> int:
    return int(number_of(measure.element, "attributes/transpose/chromatic"))


def _key(part: Sequence[Measure]) -> Key | None:
    """None where no mode is stated, since a signature alone fits two keys."""
    key = part[0].element.find("attributes/key")
    mode = "" if key is None else (text_of(key, "mode") or "").lower()
    if key is None or mode not in _MODES:
        return None
    fifths = int(number_of(key, "fifths")) + _MODES[mode]
    return Key((7 * fifths + _transposition(part[0])) % 12, mode in _MINOR_MODES)
