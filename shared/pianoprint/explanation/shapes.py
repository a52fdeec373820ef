"""The patterns and voicings that a performer uses more, or less, than others do."""

from collections.abc import Iterable, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.explanation.answer import FoundShape, Occurrence, Shape
from pianoprint.features.occurrences import Occurrences, intervals, is_voicing
from pianoprint.features.usage import Usage
from pianoprint.features.wording import key_words, note_names

DOUBT = 2.0  # imagined recordings, on both sides of a ratio, that use the shape alike
MARKED = 1.3  # the least ratio, either way, that is worth a mention
CONSIDERED, MOST_OCCURRENCES = 200, 20
SHARED_STEPS = 3  # two patterns with this many steps in a row in common are one idea
MELODY_CENTRE, CHORD_CENTRE = 72, 60  # MIDI pitches
MUDDY = 48  # below this C, anything closer than a fifth is mud


def ratios(usage: Usage, columns: Ints, performer: int, others: Ints) -> Floats:
    """The performer's rate over the others', drawn towards 1.

    The doubt is counted in recordings, so forty repeats in one tune count for little more than one.
    """
    voicing = is_voicing(usage.keys[columns])
    totals = np.stack((usage.melody_totals, usage.voicing_totals))
    own_total, their_total = totals[:, performer][voicing * 1], totals[:, others].sum(axis=1)[voicing * 1]
    own, theirs = usage.counts[performer, columns], usage.counts.take(columns, axis=1)[others].sum(axis=0)
    expected = (theirs + 0.5) * own_total / (their_total + 1)
    doubt = DOUBT * np.maximum(own / usage.recordings[performer, columns].clip(min=1), 1)
    return np.asarray(np.where(their_total > 0, (own + doubt) / (expected + doubt), 1.0))


def typical_here(
    found: Occurrences, usage: Usage, performer: int, others: Ints, *, who: str, than: str, most: int
) -> list[FoundShape]:
    """The shapes among `found` that are most the performer's, allowing for how often they come."""
    keys, times = np.unique(found.key, return_counts=True)
    columns = usage.columns(keys)
    kept = (columns >= 0) & _recurrent(usage, performer)[columns] if len(usage.keys) else columns >= 0
    columns, times = columns[kept], times[kept]
    ratio = ratios(usage, columns, performer, others)
    merit = np.where(ratio >= MARKED, np.log(ratio) * (1 + np.log(times) / 2), 0)
    shapes = []
    for place in _distinct(usage.keys[columns], merit, most):
        key = usage.keys[columns[place]]
        where, steps = found[np.flatnonzero(found.key == key)[:MOST_OCCURRENCES]], intervals(key)
        shape = _shape(usage, performer, columns[place], ratio[place], int(where.pitch[0]))
        occurrences = [
            Occurrence(start=round(start, 3), end=round(end, 3), pitches=[pitch + step for step in steps])
            for start, end, pitch in zip(
                *(a.tolist() for a in (where.start, where.end, where.pitch)), strict=True
            )
        ]
        often = {1: "once", 2: "twice"}.get(int(times[place]), f"{times[place]:,} times")
        sentence = (
            f"{shape.words[0].upper()}{shape.words[1:]} ({' '.join(shape.names)}), {often} here. "
            f"{who} plays it about {shape.ratio:.1f} times as often as {than}."
        )
        shapes.append(
            FoundShape(**dict(shape), times=int(times[place]), occurrences=occurrences, sentence=sentence)
        )
    return shapes


def favoured_and_avoided(
    usage: Usage, performer: int, *, voicing: bool, most: int
) -> tuple[list[Shape], list[Shape]]:
    """Over all of the performer's training recordings."""
    columns = np.flatnonzero(is_voicing(usage.keys) == voicing)
    others = np.delete(np.arange(len(usage.counts)), performer)
    ratio = ratios(usage, columns, performer, others)
    # One other player's trademark is not something that everyone else avoids.
    usual = (usage.counts.take(columns, axis=1)[others] > 0).mean(axis=0) >= 0.5

    def best(merit: Floats) -> list[Shape]:
        places = _distinct(usage.keys[columns], merit, most)
        return [_shape(usage, performer, columns[place], ratio[place]) for place in places]

    return (
        best(ratio * (ratio >= MARKED) * _recurrent(usage, performer)[columns]),
        best((ratio <= 1 / MARKED) * usual / ratio),
    )


def _recurrent(usage: Usage, performer: int) -> NDArray[np.bool_]:
    return np.asarray(usage.recordings[performer] >= min(2, usage.recording_totals[performer]))


def _shape(usage: Usage, performer: int, column: int, ratio: float, pitch: int | None = None) -> Shape:
    key = int(usage.keys[column])
    steps, voicing = intervals(key), bool(is_voicing(key))
    pitch = _plainest_pitch(steps, CHORD_CENTRE if voicing else MELODY_CENTRE) if pitch is None else pitch
    return Shape(
        key=key,
        kind="voicing" if voicing else "pattern",
        intervals=list(steps),
        words=key_words(key),
        pitches=[pitch + step for step in steps],
        names=note_names(steps, pitch, octaves=True),
        ratio=float(f"{ratio:.3g}"),
        count=int(usage.counts[performer, column]),
        recordings=int(usage.recordings[performer, column]),
    )


def _plainest_pitch(steps: Sequence[int], centre: int) -> int:
    """Of the transpositions near the centre, the one with the fewest black keys."""
    middle = centre - (min(steps) + max(steps)) // 2
    lowest = max(middle - 5, MUDDY if steps[1] < 7 else 0)

    def awkwardness(pitch: int) -> tuple[int, int]:
        return sum((pitch + step) % 12 in (1, 3, 6, 8, 10) for step in steps), abs(pitch - middle)

    return min(range(lowest, lowest + 12), key=awkwardness)


def _distinct(keys: Ints, merit: Floats, most: int) -> list[int]:
    """The places of the best keys, passing over any that is a near-repeat of a better one."""
    chosen: list[int] = []
    for place in np.argsort(-merit, kind="stable")[:CONSIDERED].tolist():
        if merit[place] <= 0 or len(chosen) == most:
            break
        if not any(alike(int(keys[place]), int(keys[other])) for other in chosen):
            chosen.append(place)
    return chosen


def alike(first: int, second: int) -> bool:
    """Whether one shape lies within the other, or two patterns overlap for most of their length."""
    if is_voicing(first) != is_voicing(second):
        return False
    short, long = sorted((intervals(first), intervals(second)), key=len)
    if is_voicing(first):
        return any({note + base for note in short} <= set(long) for base in long)
    length = min(SHARED_STEPS, len(short) - 1)
    return not set(_runs(short, length)).isdisjoint(_runs(long, length))


def _runs(shape: Sequence[int], length: int) -> Iterable[tuple[int, ...]]:
    steps = tuple(b - a for a, b in pairwise(shape))
    return (steps[first : first + length] for first in range(len(steps) - length + 1))
