"""Keeping what is scored apart from what is learned."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Sequence

from pianoprint.corpus.entry import Entry, Labelled, keyword
from pianoprint.errors import InputError

HELD_OUT = frozenset(
    {"validation", "valid", "val", "dev", "test", "testing", "eval", "evaluation", "holdout"}
    | {"held out", "held-out", "heldout", "hold out", "hold-out"}
)
TRAINING = frozenset({"train", "training"})


def is_held_out(entry: Entry) -> bool:
    """Whether the corpus itself keeps this recording for validation or testing."""
    return entry.split in HELD_OUT


def folds(recordings: Sequence[Labelled], k: int, seed: int) -> list[int]:
    """A fold from 0 to k - 1 for each recording, whatever their order, with each performer spread evenly.

    A group stays whole, unless it is all that its performer has. Copies of one performance always do.
    """
    if k < 2:
        raise InputError(f"k is {k}. Ask for two folds or more.")
    groups = defaultdict(set)
    for recording in recordings:
        groups[recording.entry.performer].add(recording.group)
    units = [
        (r.entry.performer, r.group if len(groups[r.entry.performer]) > 1 else r.original) for r in recordings
    ]
    sizes = Counter(units)

    def lot(*what: object) -> bytes:
        return hashlib.sha256(repr((seed, *what)).encode()).digest()

    own: dict[str, list[int]] = defaultdict(lambda: [0] * k)
    total = [0] * k
    chosen = {}
    for unit in sorted(sizes, key=lambda unit: (-sizes[unit], lot(unit))):
        counts = own[unit[0]]
        *_, fold = min((counts[fold], total[fold], lot(unit, fold), fold) for fold in range(k))
        counts[fold] += sizes[unit]
        total[fold] += sizes[unit]
        chosen[unit] = fold
    return [chosen[unit] for unit in units]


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
