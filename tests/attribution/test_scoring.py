import numpy as np
import pytest
from synthetic import play

from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.timeline import stretches
from pianoprint.features.habits import FAMILY_BITS, habit_columns, habits
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.store.registry import Registry


@pytest.fixture(scope="module")
def scorer(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("home")).load("default").scorer


@pytest.mark.parametrize("seconds", [0.7, 7, 30])
def test_passages_add_up_to_the_whole_across_blocks(scorer, seconds):
    notes = play(0, 0, seconds=500)
    assert len(notes) > 4096
    whole = scorer.listen(notes, np.array([0, len(notes)])).toarray()
    summed, _ = Hearing.of(notes, scorer, seconds=seconds).together()
    np.testing.assert_allclose(summed, whole, rtol=1e-3, atol=1e-2)


def test_counting_in_blocks_loses_only_the_events_at_their_edges(scorer, monkeypatch):
    notes = play(0, 0, seconds=200)
    bounds = np.array([0, 300, 1000, 1500, len(notes)])
    vocabulary = scorer.signatures.touch
    at_once = vocabulary.count(notes, bounds).sum(axis=1)
    monkeypatch.setattr("pianoprint.scorers.counts.NOTES_AT_ONCE", 500)
    np.testing.assert_allclose(vocabulary.count(notes, bounds).sum(axis=1), at_once, rtol=0.02)


def test_silent_passages_are_left_out(scorer):
    notes = Performance.from_rows([(5, 6, 60, 80), (6, 7, 62, 80), (100, 101.5, 64, 80)])
    hearing = Hearing.of(notes, scorer)
    assert (hearing.start.tolist(), hearing.end.tolist(), hearing.notes.tolist()) == (
        [5, 95],
        [35, 101.5],
        [2, 1],
    )


def test_one_odd_segment_is_no_change_of_player():
    sure, odd = [0, -50], [-50, 0]
    assert stretches(np.array([sure, sure, odd, sure, sure], float)) == [slice(0, 5)]
    assert stretches(np.array([sure] * 3 + [odd] * 5 + [sure] * 3, float)) == [
        slice(0, 3),
        slice(3, 8),
        slice(8, 11),
    ]


def test_grid_is_found_whatever_its_phase():
    rows = play(0, 0).rows()
    assert not on_grid(Performance.from_rows(rows))
    rows[:, 0] = np.round(rows[:, 0], 1) + 0.037
    assert on_grid(Performance.from_rows(rows))


def counted(notes, domain):
    columns, _ = habit_columns(notes)
    families = [number for number, family in enumerate(habits(notes)) if family.domain == domain]
    return sorted(columns[np.isin(columns >> FAMILY_BITS, families)])


@pytest.mark.parametrize(("column", "moved"), [(2, {"melody", "harmony"}), (3, {"dynamics"})])
def test_habits_keep_to_their_domain(column, moved):
    rows = play(1, 1).rows()
    other = rows.copy()
    other[:, column] = np.random.default_rng(0).permutation(rows[:, column])
    before, after = Performance.from_rows(rows), Performance.from_rows(other)
    domains = {"melody", "harmony", "rhythm", "dynamics"}
    differing = {domain for domain in domains if counted(before, domain) != counted(after, domain)}
    assert differing == moved
