import numpy as np
import pytest
import torch
from separation import CHANGES, moved
from synthetic import play

from pianoprint.attribution.hearing import Hearing
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.scorers.multi_input import DOMAINS
from pianoprint.scorers.rolls import RollScorer, clips
from pianoprint_workers.networks.domains import Fusion, MultiInput, RollBranches, random_masks
from pianoprint_workers.networks.resnet import ResNet
from pianoprint_workers.networks.rolls import DomainRolls, piano_roll
from pianoprint_workers.recipes.rolls import in_torch
from pianoprint_workers.training.clips import Clips
from pianoprint_workers.training.loop import Schedule, optimise
from pianoprint_workers.training.packed import PackedCorpus, Take

CPU = torch.device("cpu")
CHORD_AND_NOTE = [(0, 1, 60, 40), (0, 1, 64, 40), (0.02, 0.5, 67, 80), (10, 10.25, 72, 20)]


def batch(rows):
    return torch.tensor([rows], dtype=torch.float32)


def test_roll_matches_one_drawn_note_by_note():
    chance = np.random.default_rng(0)
    expected, rows = np.zeros((88, 3000)), []
    for key in range(88):
        for start, stop in np.sort(chance.choice(3200, 6, replace=False)).reshape(-1, 2):
            if start < 3000:
                rows.append((start / 100, stop / 100, 21 + key, chance.integers(1, 101)))
                expected[key, start:stop] = rows[-1][3]
    np.testing.assert_allclose(piano_roll(batch(rows))[0, 0], expected / expected.max(), atol=1e-6)


def test_domain_rolls_are_the_papers():
    melody, harmony, rhythm, dynamics = DomainRolls().eval()(batch(CHORD_AND_NOTE))[0].numpy()
    assert melody[67 - 21, :1500].all() and melody[72 - 21, 1500:].all() and melody.sum() == 3000
    assert harmony[[39, 43, 46]].all() and harmony.sum() == 3 * 3000
    assert rhythm.sum(axis=0)[[0, 2, 50, 100, 1000, 1025]].tolist() == [2, 3, 2, 0, 1, 0]
    assert [sorted(column[column > 0]) for column in dynamics.T[[0, 1499, 1500]]] == [[0.5, 0.5, 1]] * 2 + [
        [0.25]
    ]


def test_padding_draws_nothing():
    padded = batch([*CHORD_AND_NOTE, (0, 3, 100, 0), (40, 41, 30, 0)])
    for draw in (piano_roll, DomainRolls().eval()):
        assert torch.equal(draw(padded), draw(batch(CHORD_AND_NOTE)))


@pytest.mark.parametrize("change", CHANGES)
def test_domain_rolls_keep_to_their_domains(change):
    def rolls(notes):
        drawn = torch.cat([DomainRolls().eval()(torch.from_numpy(clip.notes)) for clip in clips(notes)])
        return dict(zip(DOMAINS, drawn.transpose(0, 1).numpy(), strict=True))

    assert moved(rolls, change) == CHANGES[change]


class Tiny(torch.nn.Sequential):
    width = 352

    def __init__(self):
        super().__init__(torch.nn.Conv2d(1, 4, (1, 3000)), torch.nn.Flatten())


@pytest.mark.parametrize("change", CHANGES)
def test_roll_branches_keep_to_their_domains_and_masks_silence_them(change):
    scorer = in_torch(MultiInput(RollBranches(Tiny), Fusion(Tiny.width, 3, pooling="max", heads=4), 0.3))
    assert moved(scorer.branches, change) == CHANGES[change]

    def alone(notes):
        evidence = Hearing.of(notes, scorer).together()[0]
        return {
            domain: 1e3 * (scores := scorer.domain_scores(evidence, [domain])) - 1e3 * scores.mean()
            for domain in DOMAINS
        }

    assert moved(alone, change) == CHANGES[change]


def test_clips_probabilities_are_averaged_over_passages_of_any_length():
    notes = Performance.from_rows(
        [(t, t + 0.5, 60 if t < 30 else 72, 80) for t in (*range(30), 30, 45, 59.9)]
    )
    scorer = RollScorer(lambda notes: np.log([[0.9, 0.1] if notes[0, 0, 2] == 60 else [0.3, 0.7]]))
    for seconds in (0.7, 7, 30, 100):
        scores, _ = scorer.score(Hearing.of(notes, scorer, seconds=seconds).together()[0])
        np.testing.assert_allclose(np.exp(scores), [[0.6, 0.4]], atol=1e-6)


def test_last_clip_is_full_and_votes_for_its_new_part():
    first, last = clips(Performance.from_rows([(5 + t, 5.5 + t, 60, 80) for t in range(33)]))
    assert (first.own, last.own, last.share) == (slice(0, 30), slice(30, 33), 1 / 30)
    np.testing.assert_allclose(last.notes[0, [0, -1], 0], [0.9, 29.9], atol=1e-5)


def one_take(notes, **settings):
    corpus = PackedCorpus.pack([(Take("a", "A"), notes)])
    return Clips(corpus, [0], ["A"], CPU, seconds=30, **settings)


def test_augmentation_keeps_to_the_papers_limits():
    torch.manual_seed(0)
    drawn = one_take(Performance.from_rows([(t, t + 0.5, 60, 80) for t in range(900)]), augment=True)
    assert drawn.in_epoch == pytest.approx(900 / 22.5, rel=0.05)
    onset, _, pitch, velocity = drawn.draw(2000)[0][:, :10].unbind(2)
    assert (pitch.min(), pitch.max(), velocity.min(), velocity.max()) == (54, 66, 68, 92)
    beat = onset[:, 1] - onset[:, 0]
    assert (float(beat.min()), float(beat.max())) == pytest.approx((0.8, 1.2), abs=0.01)
    assert float((velocity == 80).all(dim=1).float().mean()) == pytest.approx(0.5, abs=0.04)


def test_coarsened_clips_are_on_the_grid_with_flat_velocity():
    [notes], _ = one_take(play(0, 0), augment=True, coarsened=1).draw(1)
    notes = Performance.from_rows(notes[notes[:, 3] > 0].numpy())
    assert len(notes) > 100 and on_grid(notes) and not np.ptp(notes.velocity)


def test_masking_drops_one_two_or_three_domains_a_tenth_of_the_time_each():
    torch.manual_seed(0)
    masks = random_masks(20_000, 0.3, CPU)
    np.testing.assert_allclose(
        np.bincount(masks.sum(dim=1).long()) / 20_000, [0, 0.1, 0.1, 0.1, 0.7], atol=0.01
    )
    np.testing.assert_allclose(masks.mean(dim=0), 0.85, atol=0.01)


@pytest.mark.parametrize(("depth", "published"), [(18, 11_689_512), (34, 21_797_672), (50, 25_557_032)])
def test_resnets_have_the_published_sizes(depth, published):
    """Those are for three colours and a thousand classes."""
    network = ResNet(depth)
    assert (
        sum(p.numel() for p in network.parameters()) + 2 * 64 * 49 + 1000 * (network.width + 1) == published
    )


@pytest.mark.parametrize("method", ["adam", "sgd"])
def test_time_limit_ends_training_and_survives_a_restart(method, tmp_path):
    network, schedule = torch.nn.Linear(1, 1), Schedule(10**9, 0.1, 0, method, seconds=0.2)
    assert schedule.rate_at(5, 0.1) == pytest.approx(0.05) and schedule.rate_at(5, 0.2) == 0

    def train():
        return optimise(network, lambda: network(torch.ones(1)).sum(), schedule, checkpoint=tmp_path / "c")

    steps, seconds = train()
    assert 0 < steps < 10**9 and seconds >= 0.2
    assert train() == (steps, seconds)
