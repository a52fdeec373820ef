"""From one part's samples to its notes: find the piano, bring it into tune, and transcribe only that."""

from collections.abc import Callable, Iterable

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.audio.formats import RATE
from pianoprint.audio.network.notes import find_notes
from pianoprint.audio.parts import ROW_TYPE, SAME_NOTE, Part, PartTranscription
from pianoprint.audio.piano import confirm, survey
from pianoprint.audio.tuning import estimate_cents, retuned
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import Stretch

_PAUSE = 8  # seconds; the network runs on through a shorter one, which costs less than starting again
_EDGE = 0.5  # seconds by which the survey may miss a first or last note
_ENOUGH_TO_TUNE = 5  # seconds


def transcribe_part(
    part: Part, *, cents: float | None, threads: int, progress: Callable[[float], None]
) -> PartTranscription:
    """`cents` is the last tuning before this part. `progress` is given the file's time."""
    stretches = survey(part.samples)
    tables: list[Floats] = [np.zeros((0, 4))]
    tunings = []
    for start, end in _passages(stretches):
        if part.offset + end < part.start - _EDGE or part.offset + start > part.end + _EDGE:
            continue  # all in a margin
        start = max(start - _EDGE, 0)
        samples = part.samples[round(start * RATE) : round((end + _EDGE) * RATE)]
        if cents is None or end - start >= _ENOUGH_TO_TUNE:
            cents = estimate_cents(samples, near=cents)
        tunings.append((cents, start, end))
        tables.append(_notes(samples, cents, start, threads, lambda time: progress(part.offset + time)))
    notes = Performance.from_rows(np.concatenate(tables))
    stretches = confirm(part.samples, notes, stretches)
    notes = notes[_in_piano(notes.onset, stretches)]
    return PartTranscription(
        stretches=_placed(stretches, part),
        notes=_placed_notes(notes, part).astype(ROW_TYPE).tobytes(),
        tunings=[
            (cents, seconds)
            for cents, start, end in tunings
            if (seconds := piano_seconds(_within(stretches, start, end)))
        ],
    )


def piano_seconds(stretches: Iterable[Stretch]) -> float:
    return sum(stretch.end - stretch.start for stretch in stretches if stretch.kind == "piano")


def _notes(
    samples: Floats, cents: float, start: float, threads: int, progress: Callable[[float], None]
) -> Floats:
    blocks, slower = retuned(samples, cents)
    rows = find_notes(blocks, threads=threads, progress=lambda time: progress(start + time / slower)).rows()
    rows[:, :2] = start + (rows[:, :2] / slower).clip(0, len(samples) / RATE)
    return rows


def _passages(stretches: list[Stretch]) -> list[tuple[float, float]]:
    passages: list[tuple[float, float]] = []
    for stretch in stretches:
        if stretch.kind == "piano":
            goes_on = passages and stretch.start - passages[-1][1] < _PAUSE
            passages.append((passages.pop()[0] if goes_on else stretch.start, stretch.end))
    return passages


def _in_piano(onsets: Floats, stretches: list[Stretch]) -> Ints:
    """The indexes of onsets in a piano stretch, or in the quiet just beside one."""
    inside = np.zeros(len(onsets), np.bool_)
    for stretch in stretches:
        if stretch.kind == "piano":
            inside |= (stretch.start - _EDGE <= onsets) & (onsets < stretch.end + _EDGE)
    for stretch in stretches:
        if stretch.kind not in ("piano", "silence"):
            inside &= (onsets < stretch.start) | (stretch.end - SAME_NOTE <= onsets)
    return np.flatnonzero(inside)


def _within(stretches: list[Stretch], start: float, end: float) -> list[Stretch]:
    return [
        Stretch(start=max(stretch.start, start), end=min(stretch.end, end), kind=stretch.kind)
        for stretch in stretches
        if stretch.start < end and stretch.end > start
    ]


def _placed(stretches: list[Stretch], part: Part) -> list[Stretch]:
    moved = [Stretch(start=s.start + part.offset, end=s.end + part.offset, kind=s.kind) for s in stretches]
    return _within(moved, part.start, part.end) or [Stretch(start=part.start, end=part.end, kind="silence")]


def _placed_notes(notes: Performance, part: Part) -> Floats:
    rows = notes.between(part.start - part.offset - SAME_NOTE, part.end - part.offset + SAME_NOTE).rows()
    rows[:, :2] += part.offset
    return rows
