from collections import defaultdict

import numpy as np
import pytest
import torch
from synthetic import play

from pianoprint.performance.notes import Performance
from pianoprint.scorers.counts import Vocabulary
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.trials import STRANGER, Trials
from pianoprint_workers.fitting.whitening import touch_whitening
from pianoprint_workers.networks.views import coarse_view, fine_view
from pianoprint_workers.training.holdout import hold_out
from pianoprint_workers.training.packed import PackedCorpus, Take


@pytest.mark.parametrize("seed", range(3))
def test_packing_keeps_notes_to_within_a_tick(tmp_path, seed):
    notes = play(seed, 0)
    PackedCorpus.pack([(Take("a", "A"), play(9, 9)), (Take("b", "B"), notes)]).save(tmp_path / "c.npz")
    corpus = PackedCorpus.load(tmp_path / "c.npz")
    rows, back = notes.rows() - [notes.onset[0], notes.onset[0], 0, 0], corpus.performance(1).rows()
    rows, back = (table[np.argsort(table[:, 2], kind="stable")] for table in (rows, back))
    assert corpus.takes[1] == Take("b", "B")
    assert (np.abs(back - rows).max(axis=0) <= [0.00201, 0.009, 0, 0]).all()


def test_rehearsal_leaves_out_whole_albums_and_whole_performers():
    takes = [
        Take(f"{who}/{album}/{tune}", f"P{who}", f"A{album}", "solo", second=second)
        for who in range(22)
        for album in range(3)
        for tune in range(4)
        for second in (False, True)
    ]
    by_album, by_performer = defaultdict(set), defaultdict(set)
    for take, role in zip(takes, hold_out(takes, seed=1), strict=True):
        by_album[take.performer, take.album].add(role)
        by_performer[take.performer].add(role)
    assert all(len(roles) == 1 for roles in by_album.values())
    assert sorted(map(sorted, by_performer.values())) == [["album", "train"]] * 20 + [["stranger"]] * 2


def test_coarse_view_is_blind_to_touch_and_the_fine_view_is_not():
    plain = torch.tensor([[[0.0, 0.5, 48, 64], [0.0, 0.5, 64, 64], [0.3, 0.6, 67, 64], [0.5, 0.9, 72, 64]]])
    played = plain + torch.tensor(
        [[0.0, 0.02, 0, 9], [0.02, 0.01, 0, -20], [-0.03, 0.03, 0, 4], [0.04, 0, 0, 30]]
    )

    def seen(view, notes):
        return [trait.value[0].tolist() for trait in view(notes)]

    assert seen(coarse_view, played) == seen(coarse_view, plain)
    assert seen(fine_view, played) != seen(fine_view, plain)
    assert seen(coarse_view, plain)[3] == [0, 16, 0, 0]  # semitones above the bottom of the chord


def simulated(seed, count=3000):
    """Unit noise, with 3.5 added for the true performer, so that the exact logit is 3.5 times the score."""
    chance = np.random.default_rng(seed)
    truth = np.where(chance.random(count) < 0.15, STRANGER, chance.integers(10, size=count))
    scores = chance.normal(size=(count, 10)) + 3.5 * (np.arange(10) == truth[:, None])
    return Trials(
        scores, np.tile([1.0, 0, 0, 0], (count, 1)), np.zeros((count, 2)), truth, np.ones(count, bool)
    )


def test_calibration_finds_the_true_sharpness_and_keeps_its_promise_on_new_trials():
    calibration, new = calibrate(simulated(0)), simulated(1)
    assert np.exp(calibration.sharpness[0]) == pytest.approx(3.5, rel=0.1)
    high = calibration.certainty(new.scores, new.chosen, new.conditions, new.cues) >= calibration.high
    assert new.right[high & new.known].mean() >= 0.99
    assert high[~new.known].mean() <= 0.05
    assert high[new.known].mean() >= 0.5


def test_a_corpus_with_no_touch_at_all_still_gives_a_whitening():
    flat = [
        Performance.from_rows(np.round(play(n % 2, n).rows(), 1) * [1, 1, 1, 0] + [0, 0.1, 0, 64])
        for n in range(4)
    ]
    whitening = touch_whitening(flat, np.array([0, 1, 0, 1]))
    assert whitening["touch.directions"].size == 0
    vocabulary = Vocabulary(whitening["touch.columns"], whitening["touch.centre"])
    assert vocabulary.weigh(vocabulary.count(play(0, 9), np.array([0, len(play(0, 9))]))).shape == (1, 0)
