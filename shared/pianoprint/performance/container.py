"""Finds the header and the tracks of a MIDI file, whatever wraps it and whatever its lengths claim."""

import re
import struct
from dataclasses import dataclass
from typing import NamedTuple

from pianoprint.errors import InputError, LimitError
from pianoprint.performance.foreign import refuse_foreign

END_OF_TRACK = b"\xff\x2f\x00"
MAX_CHUNKS = 2**16  # the header counts tracks in 16 bits
_WRAPPER_BYTES = 2**16  # RIFF, MacBinary and AppleSingle put far less than this before the header
_HEADER = re.compile(rb"MThd\x00\x00")
_CHUNK_NAME = re.compile(rb"[A-Za-z][A-Za-z0-9 ]{3}")


class Track(NamedTuple):
    """Where a track's events lie in the file. `cut` says that the file ends before the track's stated end."""

    start: int
    end: int
    cut: bool


@dataclass(frozen=True)
class Container:
    """A file's layout. `sequential` marks type 2, whose tracks play one after another."""

    sequential: bool
    division: int
    tracks: list[Track]
    warnings: list[str]


def open_container(data: bytes) -> Container:
    """Locate the tracks, or say why this is not a MIDI file."""
    header = _find_header(data)
    if len(data) < header + 14:
        raise InputError("The file is cut off inside its MIDI header. Copy or export it again.", "truncated")
    length, kind, declared, division = struct.unpack_from(">IHHH", data, header + 4)
    position = header + 8 + length
    if not _chunk_end(data, position):
        position = header + 14

    tracks: list[Track] = []
    warnings = []
    for _ in range(MAX_CHUNKS + 1):
        name = data[position : position + 4]
        if position + 8 > len(data):
            break
        if name == b"MTrk":
            tracks.append(_track(data, position + 8))
            position = tracks[-1].end
        elif name == b"MThd" and tracks:
            warnings.append("Another MIDI file is joined on after this one. Only the first was read.")
            break
        elif (position := _next_chunk(data, position)) < 0:
            break
    else:
        raise LimitError(
            f"The file has more than {MAX_CHUNKS:,} tracks or chunks. Export the piano part alone.",
            "too-many-events",
        )
    if not tracks:
        raise InputError(
            "The file has a MIDI header but no tracks, so no notes. Export it again.", "no-notes"
        )
    if len(tracks) < declared:
        warnings.append(f"The header lists {declared} tracks, but the file holds {len(tracks)}.")
    return Container(kind == 2, division, tracks, warnings)


def goes_on(data: bytes, position: int, end: int) -> bool:
    """Whether events follow an end-of-track marker, as when an editor has pasted two takes into one track."""
    return data.endswith(END_OF_TRACK, position, end) and not _chunk_end(data, position)


def _find_header(data: bytes) -> int:
    if data.startswith(b"MThd"):
        return 0
    if not data:
        raise InputError("The file is empty (0 bytes). Copy or export it again.", "empty")
    header = _HEADER.search(data, 0, _WRAPPER_BYTES)
    # Music libraries put an ID3 tag on anything, so only without a header does the tag mean MP3.
    if not (header and data.startswith(b"ID3")):
        refuse_foreign(data)
    if not header:
        raise InputError(
            f"This is not MIDI: it begins with {ascii(data[:12])[1:]}, where a MIDI file has 'MThd'. "
            "Export it as a Standard MIDI File (.mid).",
            "not-midi",
        )
    return header.start()


def _chunk_end(data: bytes, position: int) -> int:
    """The end of the chunk at `position`, or 0 if nothing there has a chunk's name and a length that fits."""
    end = position + 8 + int.from_bytes(data[position + 4 : position + 8])
    return end if end <= len(data) and _CHUNK_NAME.match(data, position) else 0


def _next_chunk(data: bytes, position: int) -> int:
    """Step over a maker's own chunk or over junk. Returns -1 when no track follows."""
    end = _chunk_end(data, position)
    if end and (end == len(data) or _CHUNK_NAME.match(data, end)):
        return end
    return data.find(b"MTrk", position + 1)


def _track(data: bytes, start: int) -> Track:
    """Believe the stated length only as far as the bytes around it bear it out."""
    stated = start + int.from_bytes(data[start - 4 : start])
    following = data.find(b"MTrk", start)
    if following < 0:
        following = len(data)
    if following < stated and data.endswith(END_OF_TRACK, start, following):
        return Track(start, following, False)
    closed = stated <= len(data) and data.endswith(END_OF_TRACK, start, stated)
    if closed or stated == len(data) or _chunk_end(data, stated):
        return Track(start, stated, False)
    if following < stated:
        return Track(start, following, following == len(data))
    # The length is too short (a recorder that stopped early leaves 0), or it is right and padding follows.
    marker = data.find(END_OF_TRACK, max(start, stated - 2), following)
    if marker >= 0:
        return Track(start, marker + len(END_OF_TRACK), False)
    return Track(start, following if stated == start else stated, False)
