"""Decodes a file's events into arrays, and keeps those that bear on which notes sound and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.errors import LimitError
from pianoprint.io.sizes import check_size
from pianoprint.limits import Limits
from pianoprint.performance.clock import Clock
from pianoprint.performance.container import Container, open_container
from pianoprint.performance.scanning import DRUM_MODE, NEW_TRACK, TEMPO, Scanner

NOTE_ON = 0x90
CONTROL = 0xB0
PROGRAM = 0xC0
BANK_SELECT = 0
ALL_SOUND_OFF = 120
ALL_NOTES_OFF = 123
_EVENTS_PER_NOTE = 3  # a strike, a release, and room for stray releases and settings
_MIN_EVENTS = 100_000


def keeping(*, statuses: Sequence[int] = (), controllers: Sequence[int] = ()) -> NDArray[np.bool_]:
    """Whether an event is kept, by status byte and first data byte. Tracks and tempos always are."""
    kept = np.zeros((256, 128), dtype=np.bool_)
    kept[[*statuses, NEW_TRACK, TEMPO]] = kept[CONTROL : CONTROL + 16, list(controllers)] = True
    return kept


# Pedals are not kept, so they lengthen nothing.
_OF_NOTES = keeping(
    statuses=[*range(0x80, 0xA0), *range(PROGRAM, PROGRAM + 16), DRUM_MODE],
    controllers=[BANK_SELECT, ALL_SOUND_OFF, ALL_NOTES_OFF],
)


@dataclass(frozen=True)
class Events:
    """Events track by track, in file order. For a note, `first` is the pitch and `second` the velocity."""

    tick: Ints
    track: NDArray[np.int32]
    status: NDArray[np.uint8]
    first: NDArray[np.uint8]
    second: NDArray[np.uint8]

    def __len__(self) -> int:
        return len(self.tick)

    def __getitem__(self, which: NDArray[Any]) -> Self:
        return type(self)(
            self.tick[which], self.track[which], self.status[which], self.first[which], self.second[which]
        )

    @property
    def channel(self) -> NDArray[np.uint8]:
        """Counted from 0."""
        return self.status & np.uint8(15)

    def of_kind(self, kind: int) -> NDArray[np.bool_]:
        """Which events are this channel message, on any channel."""
        return np.asarray(self.status & 0xF0 == kind)


class Decoded(NamedTuple):
    events: Events
    clock: Clock
    container: Container
    scanner: Scanner


def decode_midi(data: bytes, limits: Limits, *, kept: NDArray[np.bool_] = _OF_NOTES) -> Decoded:
    """A file's events and their times. `kept` comes from `keeping`."""
    check_size(len(data), limits, what="The file")
    container = open_container(data)
    scanner = Scanner(data, container, limits)
    events = _read_events(scanner, container, limits, kept)
    clock = Clock(container.division, events.tick[events.status == TEMPO], scanner.tempos)
    return Decoded(events, clock, container, scanner)


def _read_events(scanner: Scanner, container: Container, limits: Limits, kept: NDArray[np.bool_]) -> Events:
    """Decode every track, and refuse as soon as there are too many notes."""
    columns = []
    now = running = notes = events = 0
    max_events = max(_MIN_EVENTS, _EVENTS_PER_NOTE * limits.max_notes)
    for batch in scanner.batches():
        delta, status, first, second = _decode(np.frombuffer(batch, dtype=np.uint8))
        running = _fill_running_status(status, running)
        tick = np.cumsum(delta) + now
        now = tick[-1]
        at = np.flatnonzero(kept.take(status.astype(np.intp) << 7 | first))
        columns.append((tick[at], status[at], first[at], second[at]))
        notes += int(np.count_nonzero((status & 0xF0 == NOTE_ON) & (second > 0)))
        events += len(at)
        if notes > limits.max_notes:
            raise LimitError(
                f"The file has more than {limits.max_notes:,} notes, which is the limit. "
                "Split it, or raise the max_notes setting.",
                "too-many-notes",
            )
        if events > max_events:
            raise LimitError(
                f"The file has more than {max_events:,} note and instrument events. "
                "Split it, or raise the max_notes setting.",
                "too-many-events",
            )

    tick, status, first, second = (np.concatenate(column) for column in zip(*columns, strict=True))
    starts = np.flatnonzero(status == NEW_TRACK)
    lengths = np.append(starts[1:], len(tick)) - starts
    if not container.sequential:
        tick -= np.repeat(tick[starts], lengths)
    return Events(tick, np.repeat(np.arange(len(starts), dtype=np.int32), lengths), status, first, second)


def _decode(stream: NDArray[np.uint8]) -> tuple[NDArray[Any], ...]:
    """Delta, status and data bytes of each event. A status below 0x80 means that the event had none."""
    delta_end, first, second = np.flatnonzero(stream < 0x80).reshape(-1, 3).T
    delta = stream[delta_end].astype(np.int64)
    longer = np.arange(len(delta))
    for place in (1, 2, 3):
        # Before a delta lies a data byte, which ends the search; index -1 is one too.
        byte = stream[delta_end[longer] - place]
        continued = np.flatnonzero(byte >= 0x80)
        longer = longer[continued]
        delta[longer] += (byte[continued].astype(np.int64) - 0x80) << (7 * place)
    return delta, stream[first - 1], stream[first], stream[second]


def _fill_running_status(status: NDArray[np.uint8], running: int) -> int:
    """Give each event that lacks a status the last channel status, in place. Returns the last of all."""
    explicit = (status >= 0x80) & (status < 0xF0)
    known = np.concatenate((np.array([running], dtype=np.uint8), status[explicit]))
    missing = status < 0x80
    if missing.any():
        np.copyto(status, known[np.cumsum(explicit)], where=missing)
    return int(known[-1])
