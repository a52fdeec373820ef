"""Alignments that were made elsewhere, in the match format: version 1.0 and those before it."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from difflib import SequenceMatcher
from itertools import pairwise

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.continuo.assignment import assign
from pianoprint.continuo.scores import STEPS
from pianoprint.continuo.take import BassLine, Take
from pianoprint.errors import InputError
from pianoprint.io.sizes import check_size
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.performance.notes import Performance

_ALTERS = {"n": 0, "": 0, "#": 1, "##": 2, "x": 2, "b": -1, "bb": -2}
_CLAUSE = re.compile(r"(?:^|-)(info|meta|scoreprop|snote|note)\(([^()]*)\)")
_LARGEST = 1e12


@dataclass
class _Written:
    id: str
    pitch: int
    bar: str
    start: float  # in the metre's own beats
    end: float
    staff: int
    grace: bool
    notes: list[int] = field(default_factory=list)  # a realisation may match several to one


@dataclass
class _Match:
    written: dict[tuple[str, float], _Written] = field(default_factory=dict)
    rows: list[tuple[float, float, int, int]] = field(default_factory=list)  # times in ticks
    units: dict[float, float] = field(default_factory=dict)  # the metre's denominator, from a beat on
    clock: dict[str, float] = field(
        default_factory=lambda: {"midiClockUnits": 480.0, "midiClockRate": 500_000.0}
    )


def read_match(
    data: bytes, *, source: str, limits: Limits = DEFAULT_LIMITS, bass: BassLine | None = None
) -> Take:
    """The take in a .match file, over `bass` or else over the bass of the score notes that the file lists."""
    match = _parse(data, source, limits)
    table = np.array(match.rows, dtype=np.float64)
    table[:, :2] *= match.clock["midiClockRate"] / match.clock["midiClockUnits"] / 1e6
    performance = Performance.from_rows(table)
    place = np.argsort(np.lexsort((table[:, 2], table[:, 0])))
    written = sorted(match.written.values(), key=lambda note: (note.start, note.grace, note.pitch, -note.end))
    for note in written:
        note.notes = place[note.notes].tolist()

    line = _lowest(written)
    own = _bass_line(line, match.units)
    bass = bass or own
    found = dict(enumerate(line)) if bass is own else _counterparts(bass, line)
    shifts = Counter(int(performance.pitch[at]) - note.pitch for note in found.values() for at in note.notes)
    if not shifts or 2 * len(found) < min(len(line), len(bass)):
        message = f'"{source}" aligns no performance to this bass line. Give the score that it was made from.'
        raise InputError(message, "other-piece")
    # Where whole chords are matched to a bass note, its lowest key tells the pitch standard.
    lowest = Counter(int(performance.pitch[n.notes].min()) - n.pitch for n in found.values() if n.notes)
    shift = 0 if 2 * shifts[0] > lowest.total() else lowest.most_common(1)[0][0]
    played = np.full(len(bass), -1)
    for row, note in found.items():
        if note.notes:
            played[row] = note.notes[np.abs(performance.pitch[note.notes] - note.pitch - shift).argmin()]
    return Take(bass, performance, _owners(performance, played, found, written), played, shift)


def _parse(data: bytes, source: str, limits: Limits) -> _Match:
    check_size(len(data), limits, "chart", what=f'"{source}"', cause="chart-too-large")
    match = _Match()
    seen: dict[tuple[str, ...], int] = {}
    for number, text in enumerate(data.decode("utf-8-sig", errors="replace").splitlines(), 1):
        if text.startswith(("sustain", "soft")):  # most of a file
            continue
        written = None
        try:
            clauses = _CLAUSE.findall("".join(text.split()))
            if text.count("note(") > len(clauses) and text.startswith(("snote", "insertion")):
                raise ValueError(text)
            for kind, inside in clauses:
                fields = inside.replace("[", "").replace("]", "").split(",")
                if kind == "snote" and fields[1].lower() != "r":
                    written = _written(fields)
                    written = match.written.setdefault((written.id, written.start), written)
                elif kind == "note":
                    at = seen.setdefault(tuple(fields), len(seen))
                    if at == len(match.rows):
                        match.rows.append(_played(fields))
                    if written:
                        written.notes.append(at)
                elif fields[0] in match.clock:
                    match.clock[fields[0]] = _number(fields[1], least=1)
                elif fields[0] == "timeSignature":
                    since = -_LARGEST if kind == "info" else _number(fields[-1])
                    match.units[since] = _number(fields[1].partition("/")[2], least=1)
        except (ValueError, LookupError):
            message = f'line {number} of "{source}" is damaged: {text[:80]!r}. Export the alignment again.'
            raise InputError(message, "bad-match") from None
    if not match.written or not match.rows:
        message = f'"{source}" lists no aligned notes. Give a .match file, or a score and a MIDI take.'
        raise InputError(message, "bad-match")
    return match


def _number(text: str, *, least: float = -_LARGEST, most: float = _LARGEST) -> float:
    if not least <= (value := float(text)) <= most:
        raise ValueError(text)
    return value


def _pitch(step: str, alter: str, octave: str) -> int:
    return 12 * (int(_number(octave, least=0, most=8)) + 1) + STEPS[step.upper()] + _ALTERS[alter]


def _written(fields: list[str]) -> _Written:
    staves = [int(word[5:]) for word in fields[9:] if re.fullmatch(r"staff\d+", word)]
    start, end = _number(fields[7]), _number(fields[8])
    bar = fields[4].partition(":")[0]
    return _Written(
        fields[0], _pitch(*fields[1:4]), bar, start, end, max(staves, default=1), "grace" in fields
    )


def _played(fields: list[str]) -> tuple[float, float, int, int]:
    if fields[1].isdigit():
        pitch, times, velocity = int(_number(fields[1], most=127)), fields[2:4], fields[4]
    else:  # before version 1.0 the pitch is spelled
        pitch, times, velocity = _pitch(*fields[1:4]), fields[4:6], fields[-1]
    return _number(times[0]), _number(times[1]), pitch, int(_number(velocity, least=0, most=127))


def _lowest(written: list[_Written]) -> list[_Written]:
    """By the rule for scores. Of two voices in unison, the one that is matched serves for both."""
    bottom = max(note.staff for note in written)
    notes = [note for note in written if note.staff == bottom]
    line: dict[float, _Written] = {}
    for note in notes:
        first = line.setdefault(note.start, note)
        if not first.notes and (note.pitch, note.grace) == (first.pitch, first.grace):
            first.notes = note.notes
    held = {note.start for note in notes if note.end > note.start or not note.grace}
    return [note for start, note in line.items() if start in held]


def _bass_line(line: list[_Written], units: dict[float, float]) -> BassLine:
    changes = sorted(units.items()) or [(0.0, 4.0)]
    beats = np.array([(note.start, note.end) for note in line]).reshape(-1, 2)
    # A pickup has negative beats, and begins where the first metre does if the file says where that is.
    zero = beats.min(initial=0 if changes[0][0] == -_LARGEST else min(changes[0][0], 0))
    quarters = (beats - zero) * 4 / changes[0][1]
    for (_, before), (since, unit) in pairwise(changes):
        quarters += np.maximum(beats - since, 0) * (4 / unit - 4 / before)
    return BassLine(
        ids=tuple(note.id for note in line),
        beat=quarters[:, 0],
        length=quarters[:, 1] - quarters[:, 0],
        pitch=np.array([note.pitch for note in line], dtype=np.int64),
        bar=tuple(note.bar for note in line),
    )


def _counterparts(bass: BassLine, line: list[_Written]) -> dict[int, _Written]:
    """The file's note for each bass note: by id, or by the run of pitches if the ids are not the score's."""
    rows: dict[str, list[int]] = defaultdict(list)
    for row in reversed(range(len(bass))):
        rows[bass.ids[row]].append(row)
    found = {}
    latest = -1
    for note in line:
        # A file that unfolds repeats numbers the passes: n7-1, n7-2.
        free = rows.get(note.id) or rows.get(note.id.rpartition("-")[0]) or []
        while free and free[-1] <= latest:
            free.pop()
        if free and (bass.pitch[free[-1]] - note.pitch) % 12 == 0:
            latest = free.pop()
            found[latest] = note
    if len(found) >= 0.9 * len(line):
        return found
    runs = SequenceMatcher(
        None, bass.pitch.tolist(), [note.pitch for note in line], autojunk=len(line) > 2000
    )
    least = min(4, len(line))  # shorter runs agree by chance
    by_pitch = {
        row + step: line[at + step]
        for row, at, size in runs.get_matching_blocks()
        if size >= least
        for step in range(size)
    }
    return max(found, by_pitch, key=len)


def _owners(
    performance: Performance, played: Ints, found: dict[int, _Written], written: list[_Written]
) -> Ints:
    """A matched note belongs to the bass note that it is written over, and any other goes by its time."""
    owner = assign(performance, np.where(played >= 0, performance.onset[played], np.nan), played)
    rows = sorted(found)
    under = np.searchsorted(
        [found[row].start for row in rows], [note.start for note in written], side="right"
    )
    for note, place in zip(written, under.tolist(), strict=True):
        owner[note.notes] = rows[max(place - 1, 0)]
    owner[played[played >= 0]] = np.flatnonzero(played >= 0)
    return owner
