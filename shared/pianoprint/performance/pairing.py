"""Pairs each key strike with its release."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.performance.events import ALL_NOTES_OFF, ALL_SOUND_OFF, CONTROL, NOTE_ON, Events
from pianoprint.performance.runs import run_starts

NEVER = -1


def pair_notes(events: Events) -> tuple[Events, Ints]:
    """Every strike, and the tick of its release or `NEVER`.

    When a key is struck again before its release, the first release ends the first strike. A lost release
    leaves one note open and does not shift the later notes of that key.
    """
    notes = np.flatnonzero(events.status < 0xA0)
    key = (events.channel.astype(np.uint16) << 7 | events.first)[notes]
    order = np.argsort(key, kind="stable")
    keyed = events[notes[order]]
    struck = keyed.of_kind(NOTE_ON) & (keyed.second > 0)
    new_key = run_starts(key[order]) | run_starts(keyed.track)
    strikes = keyed[np.flatnonzero(struck)]
    if len(keyed) % 2 == 0 and struck[::2].all() and not (struck | new_key)[1::2].any():
        return strikes, keyed.tick[1::2]

    stray = _unmatched(~struck, new_key)
    last_of_key = np.roll(new_key, -1)
    held = _unmatched(struck[::-1], last_of_key[::-1])[::-1]
    release = np.full(len(keyed), NEVER)
    release[struck & ~held] = keyed.tick[~struck & ~stray]
    # Writers that put releases first within a tick turn a note of no length inside out.
    inverted = held & np.roll(stray, 1) & ~new_key & ~run_starts(keyed.tick)
    release[inverted] = keyed.tick[inverted]
    held &= ~inverted
    release[held] = _next_silencing(keyed[held], events)
    return strikes, release[struck]


def _unmatched(closing: NDArray[np.bool_], new_key: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """Read each key's events as brackets, and find the closing ones that nothing opened."""
    step = np.where(closing, -1, 1)
    # Each key starts far below all earlier ones, so one running minimum serves them all.
    depth = np.cumsum(step - new_key * (2 * len(step)))
    lowest_before = np.minimum.accumulate(depth - step)
    return np.asarray(depth < lowest_before)


def _next_silencing(held: Events, events: Events) -> NDArray[Any]:
    """The tick of the first "all notes off" on each note's channel after its strike, or `NEVER`."""
    silencers = events[events.of_kind(CONTROL) & np.isin(events.first, (ALL_SOUND_OFF, ALL_NOTES_OFF))]
    release = np.full(len(held), NEVER)
    for channel in set(silencers.channel.tolist()):
        ticks = np.sort(silencers.tick[silencers.channel == channel])
        here = held.channel == channel
        release[here] = np.append(ticks, NEVER)[np.searchsorted(ticks, held.tick[here], side="right")]
    return release
