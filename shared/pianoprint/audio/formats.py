"""Telling audio from other files, without loading a decoder."""

import re

RATE = 44100  # samples a second, of all decoded audio
HEAD_BYTES = 2**16  # as far as the MIDI reader looks for a header behind a tag

# By FFmpeg's name for the demuxer. None of these formats can refer to another file or to a URL, but for
# QuickTime's data references, which FFmpeg follows only when it is told to.
_SIGNATURES = {
    "wav": rb"(?:RIFF|RIFX|RF64|BW64)....WAVE",
    "w64": rb"riff\x2e\x91\xcf\x11",
    "aiff": rb"FORM....AIF[FC]",
    "flac": rb"fLaC",
    "ogg": rb"OggS",
    "caf": rb"caff",
    "asf": rb"\x30\x26\xb2\x75",
    "mov": rb"....(?:ftyp|moov|mdat|wide)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF....AVI ",
    "mxf": rb"\x06\x0e\x2b\x34\x02\x05",
    "mpeg": rb"\x00\x00\x01\xba",
    "mpegts": rb"(?:....)?G[\x40\x60][\x00\x11].{185}(?:....)?G",
    "wv": rb"wvpk",
    "aac": rb"\xff[\xf0\xf1\xf8\xf9]",
    "mp3": rb"ID3|\xff[\xe2\xe3\xf2-\xf5\xfa-\xfd]",
}
DEMUXERS = tuple(_SIGNATURES)
_AUDIO = re.compile(b"|".join(_SIGNATURES.values()), re.DOTALL)


def is_audio(head: bytes) -> bool:
    """Whether a file that begins so is audio or video. Its first `HEAD_BYTES` are enough.

    >>> is_audio(b"fLaC"), is_audio(b"MThd")
    (True, False)
    """
    # Music libraries put an ID3 tag on anything.
    tagged_midi = head.startswith(b"ID3") and head.find(b"MThd\0\0\0\6", 0, HEAD_BYTES) >= 0
    return _AUDIO.match(head) is not None and not tagged_midi
