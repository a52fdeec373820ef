"""Habits: small events of melody, harmony, rhythm and dynamics, counted by kind.

An event is hashed to a column within its family. Columns are stored in models, so a family may be added at
the end, but never changed or moved.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.features.slots import onset_slots
from pianoprint.performance.fidelity import CHORD_GAP, ONSET_GRID, on_grid
from pianoprint.performance.notes import Performance
from pianoprint.performance.runs import run_starts

Domain = Literal["melody", "harmony", "rhythm", "dynamics"]
FAMILY_BITS = 15
GRID_FAMILIES = 27  # these come first, and need neither fine timing nor velocity
MIDDLE_C = 60  # roughly where the hands divide


@dataclass(frozen=True)
class Family:
    """Events of one kind. `domain` is None where they mix domains."""

    domain: Domain | None
    note: Ints  # the note at which each event begins
    parts: tuple[NDArray[Any], ...]  # what tells events apart; the shortest says how many there are


def habits(performance: Performance, *, touch: bool = True) -> list[Family]:
    """Every family, always in the same order. Without `touch`, only those on the grid."""
    return [*_on_the_grid(performance), *(_touch(performance) if touch else ())]


def habit_columns(performance: Performance, *, touch: bool = True) -> tuple[Ints, Ints]:
    """The column of every event, and the note at which it begins. `column >> FAMILY_BITS` is its family."""
    columns, notes = [], []
    for number, family in enumerate(habits(performance, touch=touch)):
        hashed = _hashed(family.parts) >> np.uint64(64 - FAMILY_BITS)
        columns.append(hashed.astype(np.int64) + (number << FAMILY_BITS))
        notes.append(family.note[: len(hashed)])
    return np.concatenate(columns), np.concatenate(notes)


def _hashed(parts: tuple[NDArray[Any], ...]) -> NDArray[np.uint64]:
    key = np.zeros(min(map(len, parts)), np.uint64)
    for part in parts:
        key += part[: len(key)].astype(np.int64, copy=False).view(np.uint64) + np.uint64(1)
        key *= np.uint64(0x9E3779B97F4A7C15)  # 2**64 over the golden ratio spreads near values far apart
        key ^= key >> np.uint64(29)
    return key


def _runs(length: int, *series: NDArray[Any]) -> tuple[NDArray[Any], ...]:
    return tuple(values[step:] for step in range(length) for values in series)


def _steps(values: NDArray[Any], fineness: float) -> Ints:
    """On a log scale, with the sign kept."""
    return np.asarray(np.rint(fineness * np.sign(values) * np.log1p(np.abs(values))).astype(np.int64))


def _on_the_grid(performance: Performance) -> list[Family]:
    slot = onset_slots(performance)
    note = np.argsort(slot * 128 + performance.pitch, kind="stable")
    pitch = performance.pitch[note]
    release = np.rint((performance.offset[note] - performance.onset[0]) / ONSET_GRID + 1e-3)
    held = _steps(np.maximum(release - slot, 0), 2)
    begins = run_starts(slot)
    first = np.flatnonzero(begins)
    last = np.append(first[1:], len(slot)) - 1
    size, top, bottom = np.minimum(last - first + 1, 8), pitch[last], pitch[first]
    gap = _steps(np.diff(slot[first]), 3)
    above = pitch - np.repeat(bottom, last - first + 1)
    voicing = np.add.reduceat(_hashed((above,)), first).view(np.int64)
    classes = np.bitwise_or.reduceat(1 << above % 12, first)
    stacked = np.where(begins[1:], -1, np.diff(pitch))
    leap = np.diff(top)
    step = leap.clip(-13, 13)
    chord, several, right, left = size > 2, size > 1, top >= MIDDLE_C, bottom < MIDDLE_C
    tune, bass = np.diff(top[right]).clip(-13, 13), np.diff(bottom[left])
    bass_gap = _steps(np.diff(slot[first][left]), 3)
    at, longest = note[first], np.maximum.reduceat(held, first)
    return [
        Family("melody", at, (leap, top // 12)),
        Family("melody", at, _runs(2, top)),
        Family("melody", at, _runs(2, step)),
        Family("melody", at, _runs(3, step)),
        Family("melody", at[right], _runs(3, tune)),
        Family("melody", at[right], _runs(4, tune)),
        Family("melody", at, (top[2:] - top[:-2], top[3:] - top[:-3])),
        Family("harmony", at[several], (voicing[several],)),
        Family("harmony", at[several], (voicing[several], bottom[several])),
        Family("harmony", at[chord], (classes[chord], size[chord])),
        Family("harmony", note, _runs(2, stacked)),
        Family("harmony", note, _runs(3, stacked)),
        Family("harmony", at, (top - bottom, size)),
        Family("harmony", at[left], _runs(2, bass)),
        Family("harmony", at[left], (classes[left], bass % 12)),
        Family("rhythm", at, _runs(2, gap)),
        Family("rhythm", at, _runs(4, gap)),
        Family("rhythm", at, _runs(3, size)),
        Family("rhythm", at, _runs(2, size, gap)),
        Family("rhythm", at, (longest, gap, longest[1:])),
        Family(None, note, (pitch, held)),
        Family(None, note, _runs(2, np.diff(pitch))),
        Family(None, at, (leap, gap)),
        Family(None, at, _runs(2, step, gap)),
        Family(None, at[left], (bass, bass_gap)),
        Family(None, at[left], _runs(3, bass_gap)),
        Family(None, at[left], (held[first][left], size[left], bass_gap)),
    ]


def _touch(performance: Performance) -> list[Family]:
    """Fine timing, where the file has it, and velocity against the recording's own, where it varies."""
    onset, velocity = performance.onset, performance.velocity
    begins = np.diff(onset, prepend=-1) > CHORD_GAP
    first = np.flatnonzero(begins)
    size = np.diff(first, append=len(onset))
    gap = np.diff(onset[first])
    pace, ratio = _steps(gap / 0.04, 4), _steps(2 * np.log(gap[1:] / gap[:-1]), 5)
    overlap = _steps((np.maximum.reduceat(performance.offset, first)[:-1] - onset[first][1:]) / 0.03, 2)
    late = _steps((onset - np.repeat(onset[first], size)) / 0.012, 3)
    highest = performance.pitch == np.repeat(np.maximum.reduceat(performance.pitch, first), size)
    loudness = (velocity - velocity.mean()) / (velocity.std() + 1e-9)
    level, peak = np.rint(3 * loudness), np.maximum.reduceat(loudness, first)
    accent, balance = np.rint(2.5 * np.diff(peak)), np.rint(3 * (loudness - np.repeat(peak, size)))
    note, crowd = np.arange(len(onset)), np.repeat(size.clip(max=4), size)
    timed, voiced = not on_grid(performance), bool(np.ptp(velocity))

    def family(heard: bool, domain: Domain | None, at: Ints, *parts: NDArray[Any]) -> Family:
        return Family(domain, at, parts if heard else (at[:0],))

    return [
        family(timed, "rhythm", first, pace, ratio),
        family(timed, "rhythm", first, pace // 2, overlap),
        family(timed, "rhythm", note, late, crowd),
        family(timed, None, note, late, highest, performance.pitch // 12),
        family(voiced, "dynamics", first, np.rint(3 * peak), size.clip(max=4)),
        family(voiced, "dynamics", first, *_runs(2, accent)),
        family(voiced, "dynamics", first, *_runs(4, np.sign(accent))),
        family(voiced, "dynamics", note, balance, crowd),
        family(voiced, None, note, level, performance.pitch // 6),
        family(voiced, None, note, balance, highest, crowd),
        family(voiced and timed, None, first, accent, pace // 2),
    ]
