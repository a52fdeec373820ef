"""The mark at the head of an 883 $a, by which pianoprint knows its own fields when it meets them again."""

import hashlib
import re
from collections.abc import Iterable
from typing import NamedTuple

from pianoprint.catalogue.credit import Credit
from pianoprint.names import name_key

# 0.2.0 wrote the file alone.
_MARK = re.compile(
    r"pianoprint, file ([0-9a-f]{12})(?:, seconds ([^\s,]+))?"
    r"(?:, batch ([^\s,]+))?(?:, check ([0-9a-f]{8}))?: "
)


class Mark(NamedTuple):
    file: str
    span: str | None
    batch: str | None
    check: str | None = None  # of the field that the 883 speaks of, as it was written

    def __str__(self) -> str:
        parts = zip(("file", "seconds", "batch", "check"), self, strict=True)
        return "pianoprint, " + ", ".join(f"{what} {said}" for what, said in parts if said) + ": "


def mark_of(row: Credit) -> Mark:
    answer, listed = row.item.attribution, row.item.listed
    start, end = (listed.start, listed.end) if listed else (None, None)
    span = f"{start or 0:g}-{f'{end:g}' if end else ''}" if start or end else None
    return Mark((answer.input.sha256 if answer else row.key.hex)[:12], span, row.batch)


def read_mark(text: str) -> tuple[Mark, str] | None:
    """The mark and the note that follows it. None where the text is not ours."""
    found = _MARK.match(text)
    return (Mark(found[1], found[2], found[3], found[4]), text[found.end() :]) if found else None


def check_of(subfields: Iterable[tuple[str, str]]) -> str:
    """Library systems change punctuation, accents' encoding, links and their own $9. That is no edit."""
    words = (code + name_key(text.replace(",", " ")) for code, text in subfields if code not in "89")
    return hashlib.sha256("$".join(words).encode()).hexdigest()[:8]
