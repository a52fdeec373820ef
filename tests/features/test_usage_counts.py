from dataclasses import asdict

import numpy as np

from pianoprint.features import usage as usage_module
from pianoprint.features.occurrences import key_of
from pianoprint.features.usage import Usage, count_usage
from pianoprint.performance.notes import Performance

MAJOR, MINOR, FOURTHS = (0, 4, 7), (0, 3, 7), (0, 5, 10)


def apart(*stacks):
    """Chords too far apart to make a melody."""
    return Performance.from_rows(
        [(9 * bar, 9 * bar + 1, 60 + step, 80) for bar, stack in enumerate(stacks) for step in stack]
    )


def column(usage, stack):
    return usage.columns(np.array([key_of(stack, voicing=True)]))[0]


def test_occurrences_and_recordings_are_counted_by_performer():
    line = Performance.from_rows([(beat, beat + 0.5, 60 + beat, 80) for beat in range(4)])
    usage = count_usage(iter([apart(MAJOR, MAJOR), apart(MINOR), apart(MAJOR), line]), [0, 1, 0, 1], 3)
    assert usage.counts[:, column(usage, MAJOR)].tolist() == [3, 0, 0]
    assert usage.recordings[:, column(usage, MAJOR)].tolist() == [2, 0, 0]
    assert usage.melody_totals.tolist() == [0, 3, 0]
    assert usage.voicing_totals.tolist() == [3, 1, 0]
    assert usage.recording_totals.tolist() == [2, 2, 0]


def test_rare_key_of_a_large_corpus_counts_only_in_the_totals():
    usage = count_usage([apart(MAJOR)] * 300 + [apart(MINOR)], [0] * 301, 1)
    assert (column(usage, MINOR), usage.counts.sum(), usage.voicing_totals[0]) == (-1, 300, 301)


def test_cap_keeps_the_most_widespread(monkeypatch):
    monkeypatch.setattr(usage_module, "MAX_KEYS", 2)
    usage = count_usage([apart(MAJOR, MINOR, FOURTHS), apart(MAJOR, FOURTHS), apart(FOURTHS)], [0] * 3, 1)
    assert usage.keys.tolist() == [key_of(MAJOR, voicing=True), key_of(FOURTHS, voicing=True)]


def test_stored_arrays_give_the_same_usage(tmp_path):
    usage = count_usage([apart(*[MAJOR] * 300), apart(MINOR)], [0, 1], 2)
    np.savez_compressed(tmp_path / "usage.npz", **usage.arrays())
    with np.load(tmp_path / "usage.npz") as stored:
        np.testing.assert_equal(asdict(Usage.from_arrays(stored)), asdict(usage))


def test_joining_equals_counting_together_over_the_first_keys():
    old, new = apart(MAJOR, MINOR), apart(MAJOR, MAJOR, FOURTHS)
    first = count_usage([old], [0], 1)
    together = count_usage([old, new], [0, 1], 2, keys=first.keys)
    assert together.counts[1].tolist() == [0, 2]
    np.testing.assert_equal(asdict(first.joined(count_usage([new], [0], 1))), asdict(together))
