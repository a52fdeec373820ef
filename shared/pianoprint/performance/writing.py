"""Writes a performance as a Standard MIDI File."""

import struct

import numpy as np

from pianoprint.errors import InputError
from pianoprint.performance.clock import DEFAULT_TEMPO
from pianoprint.performance.container import END_OF_TRACK
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import AudioOrigin

_TICKS_PER_BEAT = 500  # 1 ms at the default tempo; much finer and some readers refuse a long file
_TICKS_PER_SECOND = _TICKS_PER_BEAT * 1_000_000 // DEFAULT_TEMPO
_LONGEST_DELTA = 2**28 - 1
_SETUP = b"\x00\xff\x51\x03" + DEFAULT_TEMPO.to_bytes(3) + b"\x00\xc0\x00"


def write_midi(performance: Performance, origin: AudioOrigin | None = None) -> bytes:
    """A type 0 file for grand piano, with times rounded to 1 ms and every note at least that long."""
    count = len(performance)
    onset = np.rint(performance.onset * _TICKS_PER_SECOND).astype(np.int64)
    offset = np.maximum(np.rint(performance.offset * _TICKS_PER_SECOND).astype(np.int64), onset + 1)
    tick = np.concatenate((offset, onset))
    order = np.argsort(tick, kind="stable")  # releases first, so that a repeated key is free again
    delta = np.diff(tick[order], prepend=0)
    if count and not 0 <= delta.min() <= delta.max() <= _LONGEST_DELTA:
        raise InputError("MIDI cannot hold a note before 0 s or a rest of over 74 hours. Shift the notes.")

    events = np.empty((2 * count, 7), dtype=np.uint8)
    groups = delta.astype(np.uint32)[:, None] >> np.array([21, 14, 7, 0], np.uint32)
    events[:, :4] = groups.astype(np.uint8) & 0x7F | np.array([0x80, 0x80, 0x80, 0], np.uint8)
    events[:, 4] = np.where(order < count, 0x80, 0x90)
    events[:, 5] = np.tile(performance.pitch, 2)[order]
    events[:, 6] = np.concatenate((np.full(count, 64), np.clip(performance.velocity, 1, 127)))[order]
    written = np.ones(events.shape, dtype=np.bool_)
    written[:, :3] = groups[:, :3] > 0
    setup = (_text_event(origin.as_text()) if origin else b"") + _SETUP
    track = setup + events.ravel()[written.ravel()].tobytes() + b"\x00" + END_OF_TRACK
    return struct.pack(">4sIHHH4sI", b"MThd", 6, 0, 1, _TICKS_PER_BEAT, b"MTrk", len(track)) + track


def _text_event(text: bytes) -> bytes:
    length = [len(text) >> bits & 0x7F | 0x80 * (bits > 0) for bits in (21, 14, 7, 0) if len(text) >> bits]
    return b"\x00\xff\x01" + bytes(length) + text
