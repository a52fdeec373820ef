"""Walks the tracks and rewrites them as one regular stream, which `events` decodes in bulk.

In the stream every event is a delta time, an optional status byte and two data bytes, so it holds exactly
three bytes below 0x80. Notes and controllers already have that shape, and one regular expression takes whole
runs of them. Python sees only the other events, and pads or replaces each to fit.
"""

import re
from collections.abc import Iterator

from pianoprint.errors import LimitError
from pianoprint.limits import Limits
from pianoprint.performance.container import Container, Track, goes_on

# The stream has no system messages, so their status bytes are free to mark what the reader needs.
NEW_TRACK = 0xF0
TEMPO = 0xF1  # the value is the next one in `Scanner.tempos`
DRUM_MODE = 0xF2  # data: the channel, then 1 for drums or 0 for pitched
_IGNORED = b"\xff\x00\x00"

_BATCH_BYTES = 2**18  # decoding takes some 30 times a batch's size, so a large file goes in pieces
# Greedy, as possessive groups overrun before Python 3.11.5; the bound keeps the backtracking stack small.
_RUN = re.compile(rb"(?:[\x80-\xff]{0,3}+[\x00-\x7f][\x80-\xbf\xe0-\xef]?+[\x00-\x7f][\x00-\x7f]){1,256}")
_NUMBER = re.compile(rb"[\x80-\xff]{0,3}[\x00-\x7f]")
_SYSTEM_DATA_BYTES = {0xF1: 1, 0xF2: 2, 0xF3: 1}
_GS_RESET = re.compile(rb"\x41.\x42\x12\x40\x00\x7f", re.DOTALL)
_GS_RHYTHM_PART = re.compile(rb"\x41.\x42\x12\x40([\x10-\x1f])\x15(.)", re.DOTALL)
_XG_PART_MODE = re.compile(rb"\x43.\x4c\x08([\x00-\x0f])\x07(.)", re.DOTALL)
_GS_CHANNELS = (9, 0, 1, 2, 3, 4, 5, 6, 7, 8, 10, 11, 12, 13, 14, 15)  # Roland counts the drum part first
_MIN_OTHER_EVENTS = 250_000  # far more tempo, text and aftertouch events than hours of playing hold


class Scanner:
    """One pass over a file. The attributes are complete once `batches` is exhausted."""

    def __init__(self, data: bytes, container: Container, limits: Limits) -> None:
        self.tempos: list[int] = []
        self.ports = [0] * len(container.tracks)
        self.roland = False
        self.cut = False
        self.damaged = False
        self._data = data
        self._tracks = container.tracks
        self._port_names: dict[bytes, int] = {b"\x00": 0}
        self._max_others = max(_MIN_OTHER_EVENTS, limits.max_notes // 2)
        self._others = 0

    def batches(self) -> Iterator[bytearray]:
        """The stream, in pieces that each hold whole events."""
        batch = bytearray()
        for number, track in enumerate(self._tracks):
            for piece in self._pieces(number, track):
                batch += piece
                if len(batch) > _BATCH_BYTES:
                    yield batch
                    batch = bytearray()
        if batch:
            yield batch

    def _pieces(self, number: int, track: Track) -> Iterator[bytes]:
        data = self._data
        position, end, cut = track
        running = 0  # kept across meta and system events, as many sequencers assume
        runs = False  # whether the running status takes two data bytes
        yield bytes((0, NEW_TRACK, 0, 0))
        while position < end:
            if runs and (run := _RUN.match(data, position, end)):
                yield run[0]
                position = run.end()
                continue
            self._count_other()
            delta = _NUMBER.match(data, position, end)
            if not delta or delta.end() == end:
                break
            body = delta.end()
            status = data[body]
            if status >= 0x80:
                body += 1
            elif not (status := running):
                break

            if status < 0xF0:
                running, runs = status, not 0xC0 <= status < 0xE0
                after = body + 1 + runs
                if after > end:
                    break
                first, second = data[body], data[body + 1] if runs else 0
                self.damaged |= max(first, second) > 127
                # After a run, `running` may be stale; the decoder knows the true one.
                explicit = data[delta.end() : body] if runs else bytes((status,))
                event = explicit + bytes((min(first, 127), min(second, 127)))
            elif status in (0xF0, 0xF7, 0xFF):
                if data.startswith(b"\xff\x2f", body - 1, end) and not goes_on(data, body + 2, end):
                    yield delta[0] + _IGNORED
                    return
                length = _NUMBER.match(data, body + (status == 0xFF), end)
                if not length or (after := length.end() + _value(length[0])) > end:
                    break
                content = data[length.end() : after]
                event = self._meta(data[body], content, number) if status == 0xFF else self._sysex(content)
            else:
                event, after = _IGNORED, body + _SYSTEM_DATA_BYTES.get(status, 0)
            yield delta[0] + event
            position = after

        if cut or (position < end == len(data)):
            self.cut = True
        elif position < end:
            self.damaged = True

    def _count_other(self) -> None:
        self._others += 1
        if self._others > self._max_others:
            raise LimitError(
                f"The file has more than {self._max_others:,} tempo, text, program and system events. "
                "Export the piano part alone, or split the file.",
                "too-many-events",
            )

    def _meta(self, kind: int, content: bytes, track: int) -> bytes:
        if kind == 0x51 and (tempo := int.from_bytes(content[:3])):
            self.tempos.append(tempo)
            return bytes((TEMPO, 0, 0))
        if kind in (0x09, 0x21):  # a port, by name or by number: each has sixteen channels of its own
            self.ports[track] = self._port_names.setdefault(content, len(self._port_names))
        return _IGNORED

    def _sysex(self, content: bytes) -> bytes:
        if part := _GS_RHYTHM_PART.match(content):
            return bytes((DRUM_MODE, _GS_CHANNELS[part[1][0] & 15], part[2] != b"\x00"))
        if part := _XG_PART_MODE.match(content):
            return bytes((DRUM_MODE, part[1][0], part[2] != b"\x00"))
        if _GS_RESET.match(content):
            self.roland = True
        return _IGNORED


def _value(number: bytes) -> int:
    """Decode a variable-length quantity."""
    value = 0
    for byte in number:
        value = value << 7 | byte & 0x7F
    return value
