"""Griffs: what the hands put down over each bass note, as intervals from it.

Notes that start within one window form a vector, lowest first. A vector's intervals are joined by "_",
a griff's vectors by "|", and the griffs of an n-gram by "#": "0_12_16|19#0_15".
"""

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.continuo.take import Take
from pianoprint.errors import InputError

WINDOW = 0.035  # seconds: about where two onsets stop being heard as one
LONGEST_WINDOW = 1.0  # seconds; anything longer was meant as milliseconds
_ORDER = {"griffs": 1, "bigrams": 2, "trigrams": 3}
REPRESENTATIONS = ("intervals", *_ORDER)

Placed = tuple[int, int, str]  # the first and the last bass note that a token lies over, and the token


def griffs_of(take: Take, *, window: float = WINDOW) -> list[str]:
    """One griff for each bass note, and "" where nothing was played over it.

    A window opens at the first note that the one before did not hold.
    """
    vectors: list[list[list[int]]] = [[] for _ in range(len(take.bass))]
    opened = [-np.inf] * len(take.bass)
    notes, intervals = _intervals(take)
    onsets = take.performance.onset[notes].tolist()
    for owner, onset, interval in zip(take.owner[notes].tolist(), onsets, intervals.tolist(), strict=True):
        # The nanosecond keeps rounding from deciding about a note that is exactly one window late.
        if not vectors[owner] or onset - opened[owner] > window + 1e-9:
            vectors[owner].append([])
            opened[owner] = onset
        vectors[owner][-1].append(interval)
    return ["|".join("_".join(map(str, sorted(vector))) for vector in griff) for griff in vectors]


def tokens(take: Take, representation: str, *, window: float = WINDOW) -> list[str]:
    """The words of a take's bag. Empty griffs are dropped first, so an n-gram reaches across them."""
    return [token for _, _, token in placed_tokens(take, representation, window=window)]


def placed_tokens(take: Take, representation: str, *, window: float = WINDOW) -> list[Placed]:
    if representation == "intervals":
        notes, intervals = _intervals(take)
        return [(n, n, str(i)) for n, i in zip(take.owner[notes].tolist(), intervals.tolist(), strict=True)]
    if representation not in _ORDER:
        raise InputError(f'No representation "{representation}". Choose from {", ".join(REPRESENTATIONS)}.')
    order = _ORDER[representation]
    played = [(note, griff) for note, griff in enumerate(griffs_of(take, window=window)) if griff]
    runs = (played[first : first + order] for first in range(len(played) - order + 1))
    return [(run[0][0], run[-1][0], "#".join(griff for _, griff in run)) for run in runs]


def _intervals(take: Take) -> tuple[Ints, Ints]:
    """The assigned notes in order of onset, and their semitones above the written bass."""
    notes = np.argsort(take.performance.onset, kind="stable")
    notes = notes[take.owner[notes] >= 0]
    sounded = take.performance.pitch[notes].astype(np.int64)
    return notes, sounded - take.transposition - take.bass.pitch[take.owner[notes]]
