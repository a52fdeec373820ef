"""Bytes to text, in the encodings that people's programs save."""


def decoded(data: bytes, *, otherwise: str = "windows-1252") -> str:
    from bs4.dammit import UnicodeDammit  # late: a command that reads no text should not pay for it

    return UnicodeDammit(data, user_encodings=["utf-8", otherwise]).unicode_markup or ""
