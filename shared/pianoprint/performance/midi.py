"""Reads the piano part of a Standard MIDI File."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.errors import InputError, LimitError
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.performance.cleanup import LONGEST_NOTE, SHORTEST_GAP
from pianoprint.performance.clock import Clock
from pianoprint.performance.events import Events, decode_midi
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import AudioOrigin, origin_of
from pianoprint.performance.pairing import NEVER, pair_notes
from pianoprint.performance.parts import piano_part
from pianoprint.performance.runs import run_starts
from pianoprint.performance.scanning import Scanner


@dataclass(frozen=True)
class Reading:
    """The notes as the file has them, before cleanup, and what the user should know about the file."""

    performance: Performance
    warnings: list[str]
    audio: AudioOrigin | None = None  # if the file is one of our transcriptions


def read_midi(data: bytes, *, limits: Limits = DEFAULT_LIMITS) -> Reading:
    """Read at least one note, or raise an `InputError` that names the cause.

    Only a transcription may have none: it says that its audio holds no piano.
    """
    events, clock, container, scanner = decode_midi(data, limits)
    strikes, release = pair_notes(events)
    audio = origin_of(data)
    if not len(strikes):
        if audio and not (scanner.cut or scanner.damaged):
            return Reading(Performance.from_rows([]), list(audio.warnings), audio)
        raise _no_notes(scanner)
    chosen, part_warnings = piano_part(strikes, events, ports=scanner.ports, roland=scanner.roland)
    performance, unreleased = _timed(strikes, release, np.flatnonzero(chosen), clock)
    if (hours := performance.offset.max() / 3600) > limits.max_hours:
        raise LimitError(
            f"The file lasts {hours:,.1f} hours, and the limit is {limits.max_hours:g} hours. "
            "Split it, or raise the max_hours setting.",
            "too-long",
        )

    warnings = [*(audio.warnings if audio else ()), *container.warnings, *part_warnings]
    if scanner.cut:
        warnings.append("The file is truncated: it ends in mid-track. The notes up to the cut were read.")
    if scanner.damaged:
        warnings.append("A track is damaged, so some notes may be wrong or missing.")
    if unreleased:
        warnings.append(f"Notes that are never released last up to {LONGEST_NOTE:g} s ({unreleased:,} here).")
    return Reading(performance, warnings, audio)


def _no_notes(scanner: Scanner) -> InputError:
    if scanner.cut:
        return InputError("The file is cut off before its first note. Copy or export it again.", "truncated")
    if scanner.damaged:
        return InputError("The file is damaged: no notes can be read. Copy or export it again.", "damaged")
    return InputError("The MIDI file holds no notes. Export it again with the piano part.", "no-notes")


def _timed(strikes: Events, release: Ints, chosen: Ints, clock: Clock) -> tuple[Performance, int]:
    """The chosen notes in order and in seconds, doubled ones once, and how many were never released."""
    place = (strikes.tick << 7 | strikes.first)[chosen]
    order = np.argsort(place)
    place, chosen = place[order], chosen[order]
    release, velocity = release[chosen], strikes.second[chosen].astype(np.int64)
    distinct = np.flatnonzero(run_starts(place))
    if len(distinct) < len(place):
        place = place[distinct]
        release, velocity = np.maximum.reduceat(release, distinct), np.maximum.reduceat(velocity, distinct)

    onset, offset, pitch = clock.seconds(place >> 7), clock.seconds(release), place & 127
    held = release == NEVER
    if held.any():
        # Ending just before the key's next strike keeps cleanup from merging that real note into this one.
        room = np.maximum(_next_strike(onset, pitch) - SHORTEST_GAP, onset)
        offset[held] = np.minimum(onset + LONGEST_NOTE, room)[held]
    return Performance(onset, offset, pitch, velocity), int(held.sum())


def _next_strike(onset: NDArray[np.float64], pitch: Ints) -> NDArray[np.float64]:
    order = np.argsort(pitch, kind="stable")
    again = ~run_starts(pitch[order])[1:]
    following = np.full(len(onset), np.inf)
    following[order[:-1][again]] = onset[order[1:][again]]
    return following
