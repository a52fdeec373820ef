"""Writes blues.mid: five choruses of a swung blues in F. It is synthetic: nobody played it.

Run `python examples/make_blues.py`. The seed is fixed, so the file is the same each time.
"""

import random
from collections.abc import Iterator
from pathlib import Path

from pianoprint.performance.cleanup import clean
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi

Note = tuple[float, float, int, float]  # beat, length in beats, pitch, velocity

BEAT = 60 / 160  # seconds
SWING = 0.64  # the share of a beat that its first eighth takes
CHORUSES = 5
# Each chord's root as a pitch class, and a rootless voicing for the left hand.
F7, BB7, D7 = (5, (51, 55, 57, 62)), (10, (50, 55, 56, 60)), (2, (48, 51, 54, 58))
GM7, C7 = (7, (53, 57, 58, 62)), (0, (52, 57, 58, 62))
FORM = (F7, BB7, F7, F7, BB7, BB7, F7, D7, GM7, C7, F7, C7)
MIXOLYDIAN, DORIAN, PHRYGIAN_DOMINANT = (0, 2, 4, 5, 7, 9, 10), (0, 2, 3, 5, 7, 9, 10), (0, 1, 4, 5, 7, 8, 10)
SCALES = {GM7: DORIAN, D7: PHRYGIAN_DOMINANT}
COMPING = ((0, 1.5), (0.5, 2.5), (1.5, 3), (0, 2.5), (1, 2.5), (0, 1.5, 3))
MELODY_RANGE = range(64, 87)


def left_hand(chance: random.Random) -> Iterator[Note]:
    """Short chords on Charleston-like rhythms, and now and then the root."""
    for bar, (root, voicing) in enumerate(FORM * CHORUSES):
        rhythm = chance.choice(COMPING)
        if rhythm[0]:
            yield 4 * bar, 0.5, 36 + root, 62
        for beat in rhythm:
            length, touch = chance.choice((0.35, 0.5, 0.8)), chance.gauss(56, 5)
            for pitch in voicing[chance.random() < 0.3 :]:
                yield 4 * bar + beat, length, pitch, touch


def right_hand(chance: random.Random) -> Iterator[Note]:
    """Phrases of eighths that wander over each chord's scale, with turns and blue notes."""
    pitch, direction, beat = 72, 1, 0.5
    end = 4 * len(FORM) * CHORUSES
    while beat < end:
        for _ in range(min(chance.randint(7, 18), int(2 * (end - beat)))):
            chord = FORM[int(beat // 4) % len(FORM)]
            scale = [key for key in MELODY_RANGE if (key - chord[0]) % 12 in SCALES.get(chord, MIXOLYDIAN)]
            degree = min(range(len(scale)), key=lambda index: abs(scale[index] - pitch))
            step = chance.choice((1, 1, 1, 2, 2))
            if chance.random() < 0.25:
                direction = -direction
            if not 0 <= degree + direction * step < len(scale):
                direction = -direction
            pitch = scale[degree + direction * step]
            touch = 70 + 0.8 * (pitch - 72) + 16 * (beat % 1) + 10 * beat / end
            if (pitch - chord[0]) % 12 == 4 and chance.random() < 0.5:
                yield beat - 0.14, 0.12, pitch - 1, touch - 14
            yield beat, chance.uniform(0.36, 0.5), pitch, touch
            beat += 0.5
        beat += chance.choice((1, 1.5, 2, 2.5))
    for key in (41, 51, 57, 62, 67, 72, 77):
        yield end + 1 + (key - 41) / 100, 5, key, 68


def swung(beat: float) -> float:
    """Seconds from the first downbeat."""
    whole, part = divmod(beat, 1)
    return BEAT * (whole + (2 * part * SWING if part < 0.5 else 1 - 2 * (1 - part) * (1 - SWING)))


def blues() -> Performance:
    """Both hands, with a little unevenness of timing and touch."""
    chance = random.Random(12)
    rows = []
    for beat, length, pitch, touch in [*left_hand(chance), *right_hand(chance)]:
        shift = 0.5 + chance.gauss(0, 0.009)
        rows.append((swung(beat) + shift, swung(beat + length) + shift, pitch, round(chance.gauss(touch, 5))))
    return clean(Performance.from_rows(rows)).performance


if __name__ == "__main__":
    Path(__file__).with_name("blues.mid").write_bytes(write_midi(blues()))
