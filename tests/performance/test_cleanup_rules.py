import numpy as np
import pytest

from pianoprint.performance.cleanup import Changes, clean
from pianoprint.performance.notes import Performance


def cleaned(*notes):
    result = clean(Performance.from_rows([(*note, 80 - index) for index, note in enumerate(notes)]))
    return result.performance.rows().tolist(), result.changes


def test_keys_off_the_piano_are_removed():
    rows, changes = cleaned((0, 1, 20), (0, 1, 21), (0, 1, 108), (0, 0.001, 109))
    assert ([row[2] for row in rows], changes) == ([21, 108], Changes(out_of_range=2))


def test_chain_of_false_triggers_is_one_note_with_the_first_velocity():
    rows, changes = cleaned((0, 0.5, 60), (0.505, 1, 60), (1, 1.5, 60), (1.6, 2, 60))
    assert (rows, changes) == ([[0, 1.5, 60, 80], [1.6, 2, 60, 77]], Changes(merged=2))


def test_notes_inside_a_longer_one_do_not_shorten_it():
    assert cleaned((0, 3, 60), (1, 1.1, 60), (2, 2.1, 60))[0] == [[0, 3, 60, 80]]


def test_merged_note_is_clamped():
    assert cleaned((1, 4, 60), (4, 8, 60)) == ([[1, 6, 60, 80]], Changes(merged=1, clamped=1))


@pytest.mark.parametrize("silence", [0, 0.07, 1.1, 333.33, 43_000.01])
def test_thresholds_do_not_depend_on_leading_silence(silence):
    on_the_line = [(0, 0.01, 60), (0.02, 0.5, 60), (0, 5, 62)]
    past_it = [(0, 0.009, 64), (0, 0.5, 65), (0.509, 1, 65), (0, 5.001, 67)]
    _, changes = cleaned(*((on + silence, off + silence, pitch) for on, off, pitch in on_the_line + past_it))
    assert changes == Changes(too_short=1, merged=1, clamped=1)


def test_nothing_left_is_an_empty_performance():
    assert cleaned((0, 0.001, 60)) == ([], Changes(too_short=1))
    assert cleaned() == ([], Changes())


def note_by_note(milliseconds):
    kept, last = [], {}
    for on, off, pitch, velocity in milliseconds:
        if not 21 <= pitch <= 108 or off - on < 10:
            continue
        if pitch in last and on - last[pitch][1] < 10:
            last[pitch][1] = max(off, last[pitch][1])
        else:
            last[pitch] = [on, off, pitch, velocity]
            kept.append(last[pitch])
    return [[on, min(off, on + 5000), pitch, velocity] for on, off, pitch, velocity in kept]


@pytest.mark.parametrize("seed", range(10))
def test_agrees_with_whole_number_rules_and_is_idempotent(seed):
    rng = np.random.default_rng(seed)
    onset = np.cumsum(rng.choice([1, 9, 10, 20, 900], 400))
    length = rng.choice([0, 9, 10, 11, 300, 6000], 400)
    rows = np.column_stack((onset, onset + length, rng.integers(20, 25, 400), rng.integers(1, 128, 400)))
    scale = [1000, 1000, 1, 1]
    once = clean(Performance.from_rows(rows / scale)).performance
    assert (once.rows() * scale).round().tolist() == note_by_note(rows.tolist())
    assert clean(once).changes == Changes()
