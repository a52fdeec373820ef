"""Bytes to text, in the encodings that people's programs save."""


def decoded(data: bytes) -> str:
    from bs4.dammit import UnicodeDammit  # late: a command that reads no text should not pay for it

    return UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup or ""
