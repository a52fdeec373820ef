"""The pedals of a take that was played on a piano. A harpsichord's stay at rest."""

import re
from dataclasses import dataclass, field

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.limits import Limits
from pianoprint.performance.events import CONTROL, decode_midi, keeping

SUSTAIN, SOFT = 64, 67  # MIDI controllers
_KEPT = keeping(controllers=[SUSTAIN, SOFT])
_NUMBER = rb"\s*(\d{1,12}(?:\.\d+)?)\s*"


@dataclass(frozen=True)
class Pedal:
    seconds: Floats = field(default_factory=lambda: np.empty(0))
    depth: Floats = field(default_factory=lambda: np.empty(0))  # from 0 to 127, held until the next

    def at(self, seconds: Floats) -> Floats:
        order = np.argsort(self.seconds, kind="stable")
        return np.append(0.0, self.depth[order])[np.searchsorted(self.seconds[order], seconds, side="right")]


@dataclass(frozen=True)
class Pedals:
    sustain: Pedal = field(default_factory=Pedal)
    soft: Pedal = field(default_factory=Pedal)


def pedals_in_midi(data: bytes, *, limits: Limits) -> Pedals:
    """Of a file that `read_midi` has accepted, on the same clock."""
    events, clock, *_ = decode_midi(data, limits, kept=_KEPT)
    moves = (events[events.of_kind(CONTROL) & (events.first == number)] for number in (SUSTAIN, SOFT))
    return Pedals(*(Pedal(clock.seconds(moved.tick), moved.second.astype(np.float64)) for moved in moves))


def pedals_in_match(data: bytes) -> Pedals:
    """Of a file that `read_match` has accepted, on the same clock."""

    def stated(name: bytes, usual: float) -> float:
        found = re.search(rb"info\(\s*%b\s*,%b\)" % (name, _NUMBER), data)
        return float(found[1]) if found else usual

    tick = stated(b"midiClockRate", 500_000) / stated(b"midiClockUnits", 480) / 1e6
    moves = (re.findall(rb"%b\(%b,%b\)" % (name, _NUMBER, _NUMBER), data) for name in (b"sustain", b"soft"))
    tables = (np.array(rows, dtype=np.float64).reshape(-1, 2) for rows in moves)
    return Pedals(*(Pedal(table[:, 0] * tick, table[:, 1]) for table in tables))
