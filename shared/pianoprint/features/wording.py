"""Patterns and voicings in a musician's words. `shape` is semitones from the first or lowest note.

A shape has no key and no bass under it, so a name is its commonest reading, not the only one.
"""

from collections.abc import Sequence
from itertools import pairwise

from pianoprint.features.occurrences import intervals, is_voicing

INTERVALS = (
    *("unison", "semitone", "tone", "minor third", "major third", "fourth", "tritone", "fifth"),
    *("minor sixth", "major sixth", "minor seventh", "major seventh", "octave", "minor ninth", "ninth"),
    *("minor tenth", "major tenth", "eleventh", "sharp eleventh", "twelfth"),
)
# Pitch classes above the root. Of two readings in inversion, the earlier is taken.
CHORDS = {
    (0, 4, 7): "major triad",
    (0, 3, 7): "minor triad",
    (0, 3, 6): "diminished triad",
    (0, 4, 8): "augmented triad",
    (0, 5, 7): "suspended fourth",
    (0, 4, 7, 11): "major seventh",
    (0, 3, 7, 10): "minor seventh",
    (0, 4, 7, 10): "dominant seventh",
    (0, 3, 6, 10): "half-diminished seventh",
    (0, 3, 6, 9): "diminished seventh",
    (0, 3, 7, 11): "minor-major seventh",
    (0, 4, 8, 11): "augmented major seventh",
    (0, 5, 7, 10): "suspended seventh",
    (0, 4, 7, 9): "major sixth",
    (0, 3, 7, 9): "minor sixth",
    (0, 2, 4, 7): "major added ninth",
    (0, 2, 3, 7): "minor added ninth",
    (0, 2, 4, 7, 11): "major ninth",
    (0, 2, 3, 7, 10): "minor ninth",
    (0, 2, 4, 7, 10): "dominant ninth",
    (0, 1, 4, 7, 10): "dominant flat ninth",
    (0, 3, 4, 7, 10): "dominant sharp ninth",
    (0, 2, 4, 7, 9): "six-nine",
}
SHELLS = {
    (0, 4, 10): "dominant seventh",
    (0, 3, 10): "minor seventh",
    (0, 4, 11): "major seventh",
    (0, 7, 10): "open seventh",
    (0, 7, 11): "open major seventh",
}
# Pitch classes above the lowest note, which is the third, seventh or ninth of the chord.
ROOTLESS = {
    (0, 6, 10): "rootless ninth",
    (0, 4, 6): "rootless ninth",
    (0, 6, 11): "rootless thirteenth or sharp ninth",
    (0, 5, 6): "rootless thirteenth or sharp ninth",
    (0, 4, 6, 11): "rootless thirteenth",
    (0, 5, 6, 10): "rootless thirteenth",
    (0, 4, 5, 9): "rootless minor ninth",
    (0, 1, 5): "rootless minor ninth",
}
LETTERS = "FCGDAEB"  # the line of fifths, on which C is at 0


def key_words(key: int) -> str:
    """The words for a pattern's or a voicing's key."""
    return (voicing_words if is_voicing(key) else pattern_words)(intervals(key))


def pattern_words(shape: Sequence[int]) -> str:
    """
    >>> pattern_words((0, -3, -7, -10)), pattern_words((0, -2, -4, -3))
    ('falling minor seventh arpeggio', 'chromatic enclosure')
    """
    steps = [b - a for a, b in pairwise(shape)]
    sizes = {abs(step) for step in steps}
    if sizes == {0}:
        return "repeated note"
    if len(set(shape)) == 2 and 0 not in sizes:
        return _alternation(steps)
    if min(steps) > 0 or max(steps) < 0:
        words = _run(shape, sizes) and f"{'rising' if steps[0] > 0 else 'falling'} {_run(shape, sizes)}"
    else:
        words = _ornament(shape) or (_chord(shape) and f"broken {_chord(shape)}")
    return words or ", ".join(map(_move, steps))


def voicing_words(shape: Sequence[int]) -> str:
    """
    >>> voicing_words((0, 5, 10)), voicing_words((0, 6, 10)), voicing_words((0, 3, 8))
    ('stacked fourths', 'rootless ninth', 'major triad, first inversion')
    """
    gaps, classes = [b - a for a, b in pairwise(shape)], _classes(shape, 0)
    if len(classes) == 1:
        return "octaves"
    if gaps == [5, 5, 5, 4]:
        return "So What chord"
    if set(gaps) in ({5}, {7}):
        return f"stacked {INTERVALS[gaps[0]]}s"
    if max(gaps) <= 2:
        return "cluster"
    if len(classes) == 2:
        if classes[1] in (5, 7):
            return f"open {INTERVALS[classes[1]]} with octave"
        return f"{INTERVALS[classes[1]]} doubled at the octave"
    if classes in SHELLS:
        return f"{SHELLS[classes]} shell"
    if classes in ROOTLESS:
        return ROOTLESS[classes]
    if classes in CHORDS:
        return f"{'open ' * (min(gaps[:2]) > 5)}{CHORDS[classes]}{' chord' * (len(classes) > 3)}"
    for chord, name in CHORDS.items():
        for root in classes:
            if _classes(shape, root) == chord:
                bass = -root % 12
                place = {3: "first", 4: "first", 6: "second", 7: "second", 10: "third", 11: "third"}.get(bass)
                return f"{name}, {place} inversion" if place else f"{name}, inverted"
    return "from the bass: " + ", ".join(map(interval_words, gaps))


def interval_words(semitones: int) -> str:
    if semitones < len(INTERVALS):
        return INTERVALS[semitones]
    octaves, rest = divmod(semitones, 12)
    return ("octave" if octaves == 1 else f"{octaves} octaves") + f" and a {INTERVALS[rest]}" * (rest > 0)


def note_names(shape: Sequence[int], pitch: int, *, octaves: bool = False) -> list[str]:
    """The notes from a MIDI pitch, spelled as close together on the line of fifths as they can be.

    >>> note_names((0, -3, -7, -10), 70), note_names((0, 4, 7), 62, octaves=True)
    (['B♭', 'G', 'E♭', 'C'], ['D4', 'F♯4', 'A4'])
    """
    pitches = [pitch + semitones for semitones in shape]

    def awkwardness(places: list[int]) -> float:
        centre = sum(places) / len(places)
        # A chromatic note leads to another letter: C sharp rises to D, and D flat falls to C.
        cancelled = sum(abs(a - b) == 7 and -1 <= b <= 5 for a, b in pairwise(places))
        rare = sum(not -6 <= place <= 10 for place in places)
        return sum(abs(place - centre) for place in places) + 4 * cancelled + 2 * rare + abs(centre - 1.4)

    spellings = [[(7 * note - flattest) % 12 + flattest for note in pitches] for flattest in range(-8, 2)]
    names = []
    for note, place in zip(pitches, min(spellings, key=awkwardness), strict=True):
        sharps, letter = divmod(place + 1, 7)
        names.append(LETTERS[letter] + ("♭", "", "♯")[sharps + 1] + str((note - sharps) // 12 - 1) * octaves)
    return names


def _classes(shape: Sequence[int], root: int) -> tuple[int, ...]:
    return tuple(sorted({(note - root) % 12 for note in shape}))


def _chord(shape: Sequence[int]) -> str:
    """The chord that the notes spell, on the lowest of them that serves as a root."""
    return next((CHORDS[c] for root in sorted(shape) if (c := _classes(shape, root)) in CHORDS), "")


def _alternation(steps: list[int]) -> str:
    size = abs(steps[0])
    if size <= 2:
        side = "upper" if steps[0] > 0 else "lower"
        return f"{side} neighbour, by a {INTERVALS[size]}" if len(steps) == 2 else f"{INTERVALS[size]} trill"
    return "octave tremolo" if size == 12 and len(steps) > 2 else f"rocking {interval_words(size)}"


def _run(shape: Sequence[int], sizes: set[int]) -> str:
    """Of notes that go one way."""
    if sizes == {1}:
        return "chromatic run"
    if sizes == {2} and len(shape) > 3:
        return "whole-tone run"
    if sizes <= {1, 2}:
        chromatic = any(abs(a - b) == 2 for a, b in zip(shape, shape[2:], strict=False))
        return "scale run" + " with a chromatic passing note" * chromatic
    if sizes == {5}:
        return "fourths"
    if sizes == {2, 3} and any(set(_classes(shape, root)) <= {0, 2, 4, 7, 9} for root in range(12)):
        return "pentatonic run"
    return _chord(shape) and f"{_chord(shape).removesuffix(' triad')} arpeggio"


def _ornament(shape: Sequence[int]) -> str:
    """Of notes that close in on the last from both sides."""
    around = [note - shape[-1] for note in shape[:-1]]
    if len(around) == 4 and around[0] == around[2] == 0 and around[1] * around[3] in (-1, -2, -4):
        return "turn"
    if around[-2] * around[-1] == -1 or around[-3:] in ([1, -2, -1], [2, -2, -1], [-1, 2, 1], [-2, 2, 1]):
        return "chromatic enclosure"
    return "scale-note enclosure" if around[-2] * around[-1] in (-2, -4) else ""


def _move(step: int) -> str:
    if not step:
        return "same note"
    name = interval_words(abs(step))
    return f"{'up' if step > 0 else 'down'} {'an' if name[0] in 'eo' else 'a'} {name}"
