"""Cutting a long recording into parts that are transcribed one by one, and joining what is heard in them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from pydantic import BaseModel, ConfigDict

from pianoprint.arrays import Floats
from pianoprint.audio.formats import RATE
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import Stretch

PART_SECONDS = 240
MARGIN = 2  # seconds heard on each side of a part, so that notes at a cut have their context and their ends
SAME_NOTE = 0.05  # seconds by which two parts may place one onset differently
ROW_TYPE = "<f8"
_STEP = RATE // 20
_QUIET_STEPS = 8


@dataclass(frozen=True)
class Part:
    """It answers for the file from `start` to `end`. Its samples begin at `offset`. All are in seconds."""

    samples: Floats
    offset: float
    start: float
    end: float


class PartTranscription(BaseModel):
    """What was found in a part, at the file's own times."""

    model_config = ConfigDict(ser_json_bytes="base64", val_json_bytes="base64")

    format_version: Literal[1] = 1
    stretches: list[Stretch]
    notes: bytes  # rows of `ROW_TYPE`; as Python's floats, a long tape's would take five times the memory
    tunings: list[tuple[float, float]]  # cents, and for how many seconds of piano


def cut(blocks: Iterable[Floats], seconds: float = PART_SECONDS) -> Iterator[Part]:
    """Parts of up to about `seconds`, each ending at the quietest place in its last sixth."""
    longest, margin = round(seconds * RATE), MARGIN * RATE
    held: list[Floats] = []
    offset = start = end = 0
    for block in blocks:
        held.append(block)
        end += len(block)
        while end - start > longest + max(longest // 6, margin):  # so that the last part is no scrap
            samples, earliest = np.concatenate(held), start + longest - longest // 6
            place = earliest + _quietest(samples[earliest - offset : start + longest - offset])
            yield Part(samples[: place + margin - offset], offset / RATE, start / RATE, place / RATE)
            held = [samples[max(place - margin, 0) - offset :].copy()]
            offset, start = max(place - margin, 0), place
    if end > start:
        yield Part(np.concatenate(held), offset / RATE, start / RATE, end / RATE)


def _quietest(samples: Floats) -> int:
    steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    loudest = sliding_window_view(steps.var(axis=1), _QUIET_STEPS).max(axis=1)
    return (len(loudest) - 1 - int(np.argmin(loudest[::-1])) + _QUIET_STEPS // 2) * _STEP


def joined_notes(parts: Sequence[PartTranscription]) -> Performance:
    """A part keeps notes up to `SAME_NOTE` past its ends, so none is lost. Here those in both become one."""
    tables = [np.frombuffer(part.notes, ROW_TYPE).reshape(-1, 4) for part in parts]
    for number in range(1, len(parts)):
        before, after, place = tables[number - 1], tables[number], parts[number].stretches[0].start
        doubled = np.zeros(len(before), np.bool_)
        for onset, _, pitch, _ in after[after[:, 0] < place + 2 * SAME_NOTE]:
            doubled |= (before[:, 2] == pitch) & (np.abs(before[:, 0] - onset) <= SAME_NOTE)
        tables[number - 1] = before[~doubled]  # the later part hears more of a note's length
    return _without_overlaps(Performance.from_rows(np.concatenate(tables)))


def _without_overlaps(notes: Performance) -> Performance:
    """A key is released before it is struck again, or MIDI could not say which release is whose."""
    order, offset = np.argsort(notes.pitch, kind="stable"), notes.offset.copy()
    again = np.diff(notes.pitch[order]) == 0
    first, second = order[:-1][again], order[1:][again]
    offset[first] = np.minimum(offset[first], notes.onset[second])
    return Performance(notes.onset, offset, notes.pitch, notes.velocity)


def joined_stretches(parts: Sequence[PartTranscription]) -> list[Stretch]:
    joined: list[Stretch] = []
    for stretch in (stretch for part in parts for stretch in part.stretches):
        start = joined.pop().start if joined and joined[-1].kind == stretch.kind else round(stretch.start, 3)
        joined.append(Stretch(start=start, end=round(stretch.end, 3), kind=stretch.kind))
    return joined
