"""The names of models and corpora. Letter case is kept but does not count, as on macOS and Windows."""

import re

from pianoprint.errors import InputError

_NAME = re.compile(r"[A-Za-z0-9](?:[A-Za-z0-9._-]{0,62}[A-Za-z0-9])?")
_DEVICE = re.compile(r"(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?", re.IGNORECASE)


def is_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and not _DEVICE.fullmatch(name)


def check_name(name: str, what: str) -> str:
    """The name, if it is safe as a file name on any system. `what` is "model" or "corpus"."""
    if is_name(name):
        return name
    advice = (
        "Windows keeps it for a device. Choose another."
        if _DEVICE.fullmatch(name)
        else 'Use up to 64 letters (a to z) and digits, with "-", "_" or "." between them, as in "my-tapes".'
    )
    raise InputError(f'"{name[:100]}" cannot name a {what}. {advice}', "bad-name")
