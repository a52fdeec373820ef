from itertools import groupby, pairwise

import numpy as np
import pytest

from pianoprint.features.melody import melodic_patterns, skyline
from pianoprint.features.occurrences import intervals, is_voicing, key_of
from pianoprint.features.report import describe
from pianoprint.features.voicings import voicings
from pianoprint.performance.cleanup import Changes
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording


def chords(*stacks):
    return Performance.from_rows(
        [(beat, beat + 0.5, pitch, 80) for beat, stack in enumerate(stacks) for pitch in stack]
    )


def shapes(found):
    return [intervals(key) for key in found.key]


def test_patterns_are_counted_from_their_first_note():
    found = melodic_patterns(chords([48, 72], [71], [50, 70], [69]))
    assert shapes(found) == [(0, -1, -2), (0, -1, -2, -3), (0, -1, -2)]
    assert (found.start.tolist(), found.end.tolist()) == ([0, 0, 1], [2.5, 3.5, 3.5])
    assert (found.note.tolist(), found.pitch.tolist()) == ([1, 1, 2], [72, 72, 71])


def test_pattern_may_span_an_octave_and_no_more():
    assert shapes(melodic_patterns(chords([72], [60], [72], [73]))) == [(0, -12, 0)]


@pytest.mark.parametrize(("rest", "patterns"), [(2.0, 1), (2.01, 0)])
def test_rest_over_two_seconds_parts_phrases(rest, patterns):
    notes = Performance.from_rows([(0, 0.2, 60, 80), (0.3, 2.4, 62, 80), (2.4 + rest, 9, 64, 80)])
    assert len(melodic_patterns(notes)) == patterns


def test_voicing_has_three_to_seven_pitches_and_at_most_one_wide_leap():
    played = chords([60, 64], [60, 64, 67], range(60, 68), [30, 46, 61], [30, 46, 62])
    assert shapes(voicings(played)) == [(0, 4, 7), (0, 16, 31)]


def test_spread_chord_is_one_voicing_counted_from_its_lowest_note():
    found = voicings(Performance.from_rows([(3, 4, 67, 80), (3.02, 5, 60, 80), (3.04, 4, 63, 80)]))
    assert shapes(found) == [(0, 3, 7)]
    assert (found.start[0], found.end[0], found.note[0], found.pitch[0]) == (3, 5, 0, 60)


def test_pattern_and_voicing_of_one_shape_have_different_keys():
    pattern, voicing = melodic_patterns(chords([60], [64], [67])), voicings(chords([60, 64, 67]))
    keys = [*pattern.key, *voicing.key]
    assert keys == [key_of((0, 4, 7)), key_of((0, 4, 7), voicing=True)]
    assert is_voicing(keys).tolist() == [False, True]


def note_by_note(milliseconds):
    slots = [list(notes) for _, notes in groupby(milliseconds, lambda note: (note[0] + 50) // 100)]
    melody = [max(notes, key=lambda note: note[2]) for notes in slots]
    patterns, stacks = [], []
    for first in range(len(melody)):
        for last in range(first + 3, min(first + 7, len(melody)) + 1):
            pitches = [note[2] for note in melody[first:last]]
            rests = [after[0] - before[1] for before, after in pairwise(melody[first:last])]
            if max(pitches) - min(pitches) <= 12 and max(rests) <= 2000:
                patterns.append(tuple(pitch - pitches[0] for pitch in pitches))
    for notes in slots:
        pitches = sorted({note[2] for note in notes})
        if 3 <= len(pitches) <= 7 and sum(high - low > 15 for low, high in pairwise(pitches)) < 2:
            stacks.append(tuple(pitch - pitches[0] for pitch in pitches))
    return patterns, stacks


@pytest.mark.parametrize("count", [1, 2, 5, 12, 300, 3000])
def test_agrees_with_whole_number_rules_in_any_key_and_after_any_silence(count):
    rng = np.random.default_rng(count)
    onset = np.cumsum(rng.choice([10, 10, 10, 10, 10, 50, 100, 2100], count))
    onset -= onset[0]
    pitch = np.where(rng.random(count) < 0.7, rng.integers(64, 78, count), rng.integers(21, 64, count))
    rows = np.column_stack((onset, onset + rng.choice([90, 100, 400], count), pitch, np.full(count, 80)))
    for silence, transposition in ((0, 0), (1234.567, 5)):
        notes = Performance.from_rows(rows / [1000, 1000, 1, 1] + [silence, silence, transposition, 0])
        assert (shapes(melodic_patterns(notes)), shapes(voicings(notes))) == note_by_note(rows.tolist())


def test_skyline_finds_the_melody_that_the_papers_first_author_marked(reference):
    scores = []
    for path in sorted((reference / "data/skyline").glob("*_full.MID")):
        full = read_recording(path.read_bytes(), end=30).performance
        manual = path.with_name(path.name.replace("_full", "_manual"))
        marked, found = read_recording(manual.read_bytes(), end=30).performance, full[skyline(full)]
        same = (found.pitch[:, None] == marked.pitch) & (abs(found.onset[:, None] - marked.onset) <= 0.05)
        hits = min(same.any(axis=0).sum(), same.any(axis=1).sum())
        scores.append(2 * hits / (len(found) + len(marked)))
    print(f"Skyline F1 {np.mean(scores):.3f}")
    assert len(scores) == 20
    assert np.mean(scores) >= 0.8


def test_report_lists_the_commonest_first():
    played = chords([60, 63, 67], [60, 64, 67], [62, 66, 69])
    report = describe(Recording(played, Changes(), [], "abc", played))
    assert [(shape.intervals, shape.count, shape.first_at) for shape in report.voicings] == [
        ([0, 4, 7], 2, 1),
        ([0, 3, 7], 1, 0),
    ]
    assert [shape.intervals for shape in report.patterns] == [[0, 0, 2]]
    assert report.melody == [(0, 0.5, 67, 80), (1, 1.5, 67, 80), (2, 2.5, 69, 80)]
    assert (report.summary.notes_per_second, report.summary.notes_per_slot) == (3.6, 3)


def test_report_of_no_notes_is_empty():
    report = describe(Recording(chords(), Changes(), [], "abc", chords()))
    assert (report.summary, report.melody, report.patterns, report.voicings) == (None, [], [], [])
