"""Decides which notes are the piano's: the keyboard part, or failing that every pitched part."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.errors import InputError
from pianoprint.performance.events import BANK_SELECT, CONTROL, PROGRAM, Events
from pianoprint.performance.scanning import DRUM_MODE

LAST_KEYBOARD_PROGRAM = 7
DRUM_CHANNEL = 9
_DRUMS = 128  # stands where a program number would
_UNSET = -1
_GM2_DRUM_BANK, _GM2_PITCHED_BANK, _XG_FIRST_DRUM_BANK = 120, 121, 126
_FAMILIES = (  # General MIDI groups its programs in eights
    "keyboard",
    "tuned percussion",
    "organ",
    "guitar",
    "bass",
    "strings",
    "ensemble",
    "brass",
    "reed",
    "pipe",
    "synth lead",
    "synth pad",
    "synth effects",
    "folk instrument",
    "percussion",
    "sound effects",
)
_MOST_NAMED = 8


def piano_part(
    strikes: Events, events: Events, *, ports: list[int], roland: bool
) -> tuple[NDArray[np.bool_], list[str]]:
    """Which strikes make the performance, and warnings that name the rest."""
    programs = _programs(strikes, events, np.array(ports), roland)
    chosen = programs <= LAST_KEYBOARD_PROGRAM
    warnings = []
    if not chosen.any():
        chosen = programs != _DRUMS
        if not chosen.any():
            raise InputError(
                "The file holds only drums, and no piano or other pitched notes. "
                "If that part is a piano, move it off channel 10 or off its drum bank.",
                "drums-only",
            )
        warnings.append(
            f"The file has no keyboard part, so its pitched parts were read: {_named(programs[chosen])}."
        )
    if not chosen.all():
        warnings.append(f"Left out as not piano: {_named(programs[~chosen])}.")
    return chosen, warnings


def _programs(strikes: Events, events: Events, ports: Ints, roland: bool) -> Ints:
    """The program that sounds each strike, or `_DRUMS`."""
    settings = events[np.flatnonzero(events.status >= CONTROL)]
    changes = settings[settings.of_kind(PROGRAM)]
    banks = settings[settings.of_kind(CONTROL) & (settings.first == BANK_SELECT)]
    modes = settings[settings.status == DRUM_MODE]

    drums = strikes.channel == DRUM_CHANNEL
    if (banks.second >= _GM2_DRUM_BANK).any():
        bank = _in_force(banks, banks.second, strikes, ports)
        # On a Roland, Yamaha's drum banks hold pitched MT-32 sounds.
        kit = (bank == _GM2_DRUM_BANK) | ((bank >= _XG_FIRST_DRUM_BANK) & (not roland))
        drums = kit | (drums & (bank != _GM2_PITCHED_BANK))
    if len(modes):
        mode = _in_force(replace(modes, status=modes.first), modes.second, strikes, ports)
        drums = np.where(mode == _UNSET, drums, mode == 1)
    if (changes.first > LAST_KEYBOARD_PROGRAM).any():
        return np.where(drums, _DRUMS, np.maximum(_in_force(changes, changes.first, strikes, ports), 0))
    return np.where(drums, _DRUMS, 0)


def _in_force(settings: Events, values: NDArray[np.uint8], strikes: Events, ports: Ints) -> Ints:
    """The value last set on each strike's channel, or `_UNSET`.

    A channel is shared by all tracks on its port. But a track's own setting comes first, since notation
    programs and scripts often put several instruments on one channel.
    """
    tick = np.concatenate((settings.tick, strikes.tick))
    by_time = np.argsort(tick, kind="stable")  # so a setting holds for the strikes of its own tick
    track = np.concatenate((settings.track, strikes.track))[by_time]
    channel = np.concatenate((settings.channel, strikes.channel))[by_time]
    found = np.full(len(tick), _UNSET)
    for scope in (ports[track] * 16 + channel, track * 16 + channel):
        order = np.argsort(scope, kind="stable")
        event, scope = by_time[order], scope[order]
        latest = np.maximum.accumulate(np.where(event < len(settings), np.arange(len(event)), -1))
        known = (latest >= 0) & (scope[latest] == scope)
        found[event[known]] = values[event[latest[known]]]
    return found[len(settings) :]


def _named(programs: Ints) -> str:
    counts = np.bincount(programs)
    present = sorted(np.flatnonzero(counts).tolist(), key=lambda program: -counts[program])
    names = []
    for program in present[:_MOST_NAMED]:
        notes = f"{counts[program]:,} note{'s' * int(counts[program] > 1)}"
        names.append(
            f"drums ({notes})"
            if program == _DRUMS
            else f"{_FAMILIES[program // 8]} (program {program}, {notes})"
        )
    if len(present) > _MOST_NAMED:
        names.append(f"and {len(present) - _MOST_NAMED} more")
    return ", ".join(names)
