import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pianoprint.features.bag import bag_of
from pianoprint.features.occurrences import intervals, key_digits, key_of, keys_of
from pianoprint.features.wording import key_words, note_names, pattern_words, voicing_words
from pianoprint.performance.notes import Performance

patterns = st.lists(st.integers(-12, 12), min_size=2, max_size=6).map(lambda rest: (0, *rest))
chords = st.sets(st.integers(1, 80), min_size=2, max_size=6).map(lambda rest: (0, *sorted(rest)))


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((0, -4, -7, -11), "falling major seventh arpeggio"),
        ((0, 3, 8), "rising major arpeggio"),
        ((0, 7, 4, 5), "scale-note enclosure"),
        ((0, -3, -2, -1), "chromatic enclosure"),
        ((0, -1, -2, -3), "falling chromatic run"),
        ((0, 2, 3, 5), "rising scale run"),
        ((0, -3, -5, -7), "falling pentatonic run"),
        ((0, 12, 0, 12), "octave tremolo"),
        ((0, 2, 0, -1, 0), "turn"),
        ((0, 7, 4, 7), "broken major triad"),
        ((0, 1, 1, -11), "up a semitone, same note, down an octave"),
    ],
)
def test_pattern_is_named(shape, words):
    assert pattern_words(shape) == words


@pytest.mark.parametrize(
    ("shape", "words"),
    [
        ((0, 7, 16), "open major triad"),
        ((0, 5, 8), "minor triad, second inversion"),
        ((0, 10, 16), "dominant seventh shell"),
        ((0, 4, 6, 11), "rootless thirteenth"),
        ((0, 3, 7, 10), "minor seventh chord"),
        ((0, 12, 24), "octaves"),
        ((0, 1, 26), "from the bass: semitone, 2 octaves and a semitone"),
    ],
)
def test_voicing_is_named(shape, words):
    assert voicing_words(shape) == words


@pytest.mark.parametrize(
    ("shape", "pitch", "names"),
    [
        ((0, 1, 2), 60, "C4 C♯4 D4"),
        ((0, -1, -2), 62, "D4 D♭4 C4"),
        ((0, 4, 7, 11), 68, "A♭4 C5 E♭5 G5"),
        ((0, 4, 7, 10), 59, "B3 D♯4 F♯4 A4"),
    ],
)
def test_notes_are_spelled_as_a_musician_would(shape, pitch, names):
    assert " ".join(note_names(shape, pitch, octaves=True)) == names


@given(patterns, chords, st.integers(33, 47))
def test_every_shape_has_words_and_names_that_sound_right(pattern, chord, pitch):
    keys, chordal = np.array([key_of(pattern), key_of(chord, voicing=True)]), np.array([False, True])
    assert all(map(key_words, keys))
    assert keys_of(*key_digits(keys), chordal).tolist() == keys.tolist()
    for shape in (pattern, chord):
        for semitones, name in zip(shape, note_names(shape, pitch, octaves=True), strict=True):
            sounded = (
                "C D EF G A B".index(name[0]) + name.count("♯") - name.count("♭") + 12 * int(name[-1]) + 12
            )
            assert sounded == pitch + semitones


def test_in_scale_steps_every_stretch_of_a_scale_is_one_pattern():
    line = [63, 65, 67, 68, 70, 72, 74, 75]  # E flat major
    scale = Performance.from_rows([(0.3 * i, 0.3 * i + 0.2, pitch, 80) for i, pitch in enumerate(line)])

    def threes(diatonic):
        return {shape for shape in map(intervals, bag_of(scale, diatonic=diatonic).key) if len(shape) == 3}

    assert threes(False) == {(0, 2, 4), (0, 2, 3), (0, 1, 3)}
    assert threes(True) == {(0, 1, 2)}
