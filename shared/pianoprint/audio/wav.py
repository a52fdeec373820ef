"""Whether a WAV header tells the truth about its length. FFmpeg believes it, and drops the rest unheard."""

import re
import struct

from pianoprint.audio.reading import Reader

_MOST_CHUNKS = 100
_SLACK = 4096  # bytes of padding, or of a tag, that some programs leave after the last chunk
_UNKNOWN = (0, 2**32 - 1)  # what a recorder writes until it has finished


def surplus_bytes(reader: Reader) -> int:
    """How much more sound a WAV file holds than its header says: negative if it is cut off, else mostly 0.

    A recorder that lost power leaves too low a length, and so does a file that grew past 4 GiB.
    """
    if not re.match(rb"(?:RIFF|RF64|BW64)....WAVE", reader.read_at(0, 12), re.DOTALL):
        return 0
    position, long_size = 12, None
    for _ in range(_MOST_CHUNKS):
        if len(header := reader.read_at(position, 24)) < 24:
            break
        name, size, _, second_field = struct.unpack("<4sIQQ", header)
        if name == b"ds64":  # RF64 keeps the length here
            long_size = second_field
        elif name == b"data":
            if long_size is None and size in _UNKNOWN:
                return 0 if reader.size < 2**32 else reader.size - position
            return _after(reader, position + 8 + (size if long_size is None else long_size))
        position += 8 + size + size % 2
    return 0


def _after(reader: Reader, end: int) -> int:
    if (rest := reader.size - end) < _SLACK:
        return min(rest, 0)
    following = reader.read_at(end, 9).removeprefix(b"\0")  # a chunk of odd length should be padded
    is_chunk = re.match(rb"[\w ]{4}", following) and int.from_bytes(following[4:8], "little") <= rest
    return 0 if is_chunk or following.startswith(b"ID3") else rest
