"""Choosing the part of a corpus to score."""

from collections.abc import Sequence

from pianoprint.corpus.entry import Entry, keyword
from pianoprint.errors import InputError

HELD_OUT = frozenset(
    {"validation", "valid", "val", "dev", "test", "testing", "eval", "evaluation", "holdout"}
)


def choose_split(entries: Sequence[Entry], split: str | None) -> tuple[list[Entry], list[str]]:
    """The entries of one split, or of "all", and the names of the splits taken (none for a whole corpus).

    With no split named, a corpus that has splits gives its held-out ones, never its training recordings.
    """
    present = sorted({entry.split for entry in entries} - {""})
    wanted = None if split is None else keyword(split)
    if wanted == "all" or (wanted is None and not present):
        return list(entries), []
    chosen = [name for name in present if (name in HELD_OUT if wanted is None else name == wanted)]
    if not chosen:
        fault = "no validation or test split" if split is None else f'no split "{split}"'
        choices = ", ".join(f'"{name}"' for name in present[:20])
        advice = f'Name one of {choices}, or "all", with --split.' if present else "Leave out --split."
        raise InputError(f"This corpus has {fault}. {advice}", "unknown-split")
    return [entry for entry in entries if entry.split in chosen], chosen
