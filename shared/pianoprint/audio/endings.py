"""Whether an MP3 or Ogg file has lost its end. FFmpeg only guesses how long these are."""

import re

from pianoprint.audio.reading import Reader

_FIRST_FRAME = 4096  # bytes in which to look for the encoder's header, past any padding after the tag
_SLACK = 2048  # bytes by which encoders differ over what they count: about a frame
# Xing's flags 1 and 2 say that a count of frames and a count of bytes follow. Fraunhofer's always has both.
_STATED_BYTES = re.compile(
    rb"(?:(?:Xing|Info)\0\0\0(?:[\x03\x07\x0b\x0f]....|[\x02\x06\x0a\x0e])|VBRI\0\x01....)(....)", re.DOTALL
)
_LARGEST_PAGE = 2**16
_PAGE_HEADER = 27  # bytes, of which the last counts the segments
_LAST_PAGE = 4  # a flag


def is_cut_off(reader: Reader, demuxer: str) -> bool:
    """False where nothing tells, as in an MP3 whose encoder wrote no header."""
    if demuxer == "mp3":
        return _mp3_is_short(reader)
    return demuxer == "ogg" and _ogg_is_unfinished(reader)


def _mp3_is_short(reader: Reader) -> bool:
    start = 0
    while (tag := reader.read_at(start, 10)).startswith(b"ID3"):
        start += 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(tag[6:])))
    stated = _STATED_BYTES.search(reader.read_at(start, _FIRST_FRAME))
    # Some encoders count the tag too, so it is not taken off the file's size.
    return stated is not None and int.from_bytes(stated[1], "big") > reader.size + _SLACK


def _ogg_is_unfinished(reader: Reader) -> bool:
    tail = reader.read_at(max(reader.size - _LARGEST_PAGE, 0), _LARGEST_PAGE)
    if (start := tail.rfind(b"OggS\0")) < 0:
        return False
    header, rest = tail[start : start + _PAGE_HEADER], tail[start + _PAGE_HEADER :]
    if len(header) < _PAGE_HEADER or not header[5] & _LAST_PAGE:
        return True
    return len(rest) < header[-1] + sum(rest[: header[-1]])
