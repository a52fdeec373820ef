"""Names the files that people send in place of a recording, so that a refusal can say what to do."""

import re

from pianoprint.errors import InputError

_AUDIO = ("audio", "Only a performance may be audio: here, use a MIDI file.")
_UNPACK = ("archive", "Unpack it and use the recordings inside.")
_EXPORT = ("not-midi", "Export it as a Standard MIDI File from the program that made it.")
_FIND = ("not-midi", "Use MIDI or audio of the performance.")
_DOWNLOAD = ("not-midi", "If it was downloaded, the download failed: fetch the recording again.")
_TEXT = rb"(?:\xef\xbb\xbf)?\s*"

# The first match wins, so a particular kind stands above the general one that holds it.
_KINDS = (
    (rb"(?:RIFF|RIFX|RF64)....WAVE", "WAV audio", _AUDIO),
    (rb"FORM....AIF[FC]", "AIFF audio", _AUDIO),
    (rb"fLaC", "FLAC audio", _AUDIO),
    (rb"OggS", "Ogg audio", _AUDIO),
    (rb"caff", "Core Audio Format audio", _AUDIO),
    (rb"\x30\x26\xb2\x75", "Windows Media audio", _AUDIO),
    (rb"....ftyp", "MP4 or M4A audio or video", _AUDIO),
    (rb"\x1a\x45\xdf\xa3|RIFF....AVI ", "WebM, Matroska or AVI video", _AUDIO),
    (rb"\xff[\xf0\xf1\xf8\xf9]", "AAC audio", _AUDIO),
    (rb"ID3|\xff[\xe2\xe3\xf2\xf3\xfa\xfb]", "MP3 audio", _AUDIO),
    (rb"PK\x03\x04.*?(?:recordare\.musicxml|META-INF/container)", "a compressed MusicXML score", _EXPORT),
    (rb"PK(?:\x03\x04|\x05\x06)", "a zip archive", _UNPACK),
    (rb"\x1f\x8b", "a gzip archive", _UNPACK),
    (rb"BZh[1-9]", "a bzip2 archive", _UNPACK),
    (rb"\xfd7zXZ", "an xz archive", _UNPACK),
    (rb"7z\xbc\xaf", "a 7-Zip archive", _UNPACK),
    (rb"Rar!", "a RAR archive", _UNPACK),
    (rb".{257}ustar", "a tar archive", _UNPACK),
    (rb"%PDF", "a PDF document", _FIND),
    (rb"\x89PNG|\xff\xd8\xff|GIF8", "an image", _FIND),
    (rb"\x00\x05\x16\x07", "a macOS resource file", ("not-midi", 'Use the file whose name has no "._".')),
    (rb"SMF2CLIP", "a MIDI 2.0 clip", _EXPORT),
    (rb"version https://git-lfs", "a Git LFS pointer", ("not-midi", "Run git lfs pull to fetch the file.")),
    (rb"TVRoZA", "base64 text", ("not-midi", "Decode it and use the bytes themselves.")),
    (_TEXT + rb"<.*?score-(?:part|time)wise", "a MusicXML score", _EXPORT),
    (_TEXT + rb"(?=<).*?(?i:<!doctype html|<html|<head|<body)", "a web page (HTML)", _DOWNLOAD),
    (_TEXT + rb"<\?xml", "an XML document", _EXPORT),
)
# Sun, Monkey's Audio, Shorten, DSD in its two forms, RealAudio in its two, and Flash video.
_UNREAD_AUDIO = rb"\.snd|MAC |ajkg|DSD |FRM8|\.RMF|\.ra\xfd|FLV\x01"
_HEAD_BYTES = 1024


def refuse_foreign(data: bytes) -> None:
    """Raise if the file begins like a known kind that is not MIDI."""
    if re.match(_UNREAD_AUDIO, data):
        raise InputError("This is audio in a format that is not read. Export it as WAV or FLAC.", "not-audio")
    for signature, kind, (cause, advice) in _KINDS:
        if re.match(signature, data[:_HEAD_BYTES], re.DOTALL):
            raise InputError(f"This is {kind}, not MIDI{' or audio' * (cause != 'audio')}. {advice}", cause)
