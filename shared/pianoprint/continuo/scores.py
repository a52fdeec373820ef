"""The bass line of a score: the lowest note that starts at each onset of its lowest staff."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from fractions import Fraction
from xml.etree.ElementTree import Element

import numpy as np

from pianoprint.continuo.scores_midi import midi_bass
from pianoprint.continuo.take import BassLine
from pianoprint.errors import InputError, LimitError
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.notation.musicxml import FINEST, Measure, Score, marks_of, number_of, text_of, with_score
from pianoprint.notation.repeats import Marks, unfold

MAX_NOTES = 100_000  # of the lowest staff, with the repeats played
_MIDI_SUFFIXES = (".mid", ".midi")
SCORE_SUFFIXES = (".musicxml", ".xml", ".mxl", *_MIDI_SUFFIXES)
STEPS = {"C": 0, "D": 2, "E": 4, "F": 5, "G": 7, "A": 9, "B": 11}


@dataclass(slots=True)
class _Note:
    id: str
    bar: str
    at: Fraction
    length: Fraction
    pitch: int
    staff: int
    grace: bool
    ties: frozenset[str | None]


def read_score(data: bytes, *, source: str, limits: Limits = DEFAULT_LIMITS) -> BassLine:
    """Read MusicXML or MIDI. The content tells which, and `source`, the file's name, only where it cannot."""
    if not data.strip():
        raise InputError("the score is empty. Export it again as MusicXML or MIDI.", "empty")
    if data.startswith((b"MThd", b"RIFF")) or source.lower().endswith(_MIDI_SUFFIXES):
        return midi_bass(data, limits)
    return with_score(data, _bass_line, limits=limits)


def _bass_line(score: Score) -> BassLine:
    marks = marks_of(score)
    order = unfold(marks)
    lengths = _bar_lengths(score)
    starts = [Fraction(0)]
    for index in order:
        starts.append((starts[-1] + lengths[index]).limit_denominator(FINEST))
    bars = _lowest_staff(score)
    if sum(len(bars[index]) for index in order if index < len(bars)) > MAX_NOTES:
        message = f"its lowest staff has more than {MAX_NOTES:,} notes as played. Split it into movements."
        raise LimitError(message, "too-many-notes")
    line = _lowest(_struck(bars, order, starts))
    if not line:
        raise _no_bass()
    onsets = [note.at for note in line]
    spans = [
        (bisect_left(onsets, starts[a]), bisect_left(onsets, starts[b])) for a, b in _again(order, marks)
    ]
    return BassLine(
        ids=tuple(note.id for note in line),
        beat=np.array(onsets, dtype=np.float64),
        length=np.array([note.length for note in line], dtype=np.float64),
        pitch=np.array([note.pitch for note in line], dtype=np.int64),
        bar=tuple(note.bar for note in line),
        repeats=tuple((start, stop) for start, stop in spans if start < stop),
    )


def _no_bass() -> InputError:
    return InputError("this score has no notes to play. Export it with its bass line.", "no-bass")


def _bar_lengths(score: Score) -> list[Fraction]:
    """What the fullest part fills, so a pickup is short. A bar that is empty everywhere lasts its metre."""
    lengths = []
    for index in range(max(map(len, score.parts), default=0)):
        bars = [part[index] for part in score.parts if index < len(part)]
        beats, unit = bars[0].metre
        lengths.append(max(bar.length for bar in bars) or Fraction(4 * beats, unit))
    return lengths


def _lowest_staff(score: Score) -> list[list[_Note]]:
    """Bar by bar, the bottom staff that has notes."""
    for part in reversed(score.parts):
        bars = list(_written(part))
        if staves := {note.staff for bar in bars for note in bar}:
            bottom = max(staves)
            return [[note for note in bar if note.staff == bottom] for bar in bars]
    raise _no_bass()


def _written(part: Sequence[Measure]) -> Iterator[list[_Note]]:
    """The notes of each bar, at sounding pitch."""
    shifts: dict[str | None, int] = {}  # by staff, or under None for all staves
    for index, measure in enumerate(part, 1):
        notes: list[_Note] = []
        for at, length, element in measure.events:
            if element.tag == "attributes":
                for sign in element.iterfind("transpose"):
                    shift = number_of(sign, "chromatic") + 12 * number_of(sign, "octave-change")
                    shifts = (shifts if sign.get("number") else {}) | {sign.get("number"): round(shift)}
            elif element.tag == "note" and element.find("pitch") is not None and element.find("cue") is None:
                staff = int(number_of(element, "staff", 1))
                ties = element.findall("tie") + element.findall("notations/tied")
                notes.append(
                    _Note(
                        id=element.get("id") or f"m{index}n{len(notes) + 1}",
                        bar=measure.number or str(index),
                        at=at,
                        length=length,
                        pitch=_pitch(element, shifts.get(str(staff), shifts.get(None, 0)), measure),
                        staff=staff,
                        grace=element.find("grace") is not None,
                        ties=frozenset(tie.get("type") for tie in ties),
                    )
                )
        yield sorted(notes, key=lambda note: (note.at, not note.grace))


def _pitch(note: Element, shift: int, measure: Measure) -> int:
    step, octave = (text_of(note, "pitch/step") or "").upper(), number_of(note, "pitch/octave", 4)
    if step in STEPS:
        pitch = round(12 * (octave + 1) + STEPS[step] + number_of(note, "pitch/alter")) + shift
        if 0 <= pitch < 128:
            return pitch
    message = f'the note "{step[:10]}{octave}" in bar {measure.number[:10]} is on no keyboard. Correct it.'
    raise InputError(message, "bad-musicxml")


def _struck(bars: list[list[_Note]], order: list[int], starts: list[Fraction]) -> list[_Note]:
    """The notes in the order played, each lengthened by those that are tied to it."""
    struck: list[_Note] = []
    tied: dict[int, _Note] = {}  # by pitch, the notes whose tie is open
    for index, start in zip(order, starts, strict=False):
        for written in bars[index] if index < len(bars) else ():
            note = replace(written, at=start + written.at)
            before = tied.get(note.pitch)
            # A tie that a repeat sign cuts has only one of its ends here, and joins nothing.
            if before and before.at + before.length == note.at and note.ties & {"stop", "continue"}:
                before.length += note.length
                note = tied.pop(note.pitch)
            else:
                struck.append(note)
            if written.ties & {"start", "continue"}:
                tied[note.pitch] = note
    return struck


def _lowest(notes: list[_Note]) -> list[_Note]:
    """Of a unison, the longer note. A grace note counts only where no other note starts."""
    line: dict[Fraction, _Note] = {}
    for note in sorted(notes, key=lambda note: (note.at, note.grace, note.pitch, -note.length)):
        line.setdefault(note.at, note)
    held = {note.at for note in notes if note.length or not note.grace}
    return [note for at, note in line.items() if at in held]


def _again(order: list[int], marks: list[Marks]) -> Iterator[tuple[int, int]]:
    """The spans of `order` that a player leaves out who does not go back."""
    last: dict[int, int] = {}
    for place, index in enumerate(order):
        if place and index <= order[place - 1] and index in last:
            first, stop = last[index], place
            while first < place and stop < len(order) and order[first] == order[stop]:
                first, stop = first + 1, stop + 1
            # Without the repeat, the first ending goes too.
            ending = first < place and marks[order[first]].endings and not marks[order[place - 1]].jump
            yield first if ending else place, stop
        last[index] = place
