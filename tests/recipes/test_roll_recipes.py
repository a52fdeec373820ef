import os
import subprocess
import sys

import numpy as np
import pytest
from separation import CHANGES, moved
from synthetic import play, write_corpus

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.hearing import Hearing
from pianoprint.errors import InputError
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording
from pianoprint.performance.writing import write_midi
from pianoprint.scorers.multi_input import DOMAINS
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_workers.recipes import find_recipe, rolls
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.run import Run

pytestmark = pytest.mark.slow

COMPACT = {"network": "compact", "steps": 80, "batch": 12}
full_size = pytest.mark.skipif(
    not os.environ.get("PIANOPRINT_TEST_FULL_SIZE"), reason="takes minutes: set PIANOPRINT_TEST_FULL_SIZE=1"
)


def run_in(work, corpus):
    return Run(corpus, work, Settings(home=work / "home"))


def make(run, recipe, **options):
    registry = Registry(run.settings.home)
    registry.publish("made", find_recipe(recipe).make(run, options))
    return registry.load("made")


def named(model, player):
    return attribute_recording(Recording.of(play(player, 99)), model).ranking[0].performer


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), performers=3, recordings=4)


@pytest.fixture(scope="module")
def habits(tmp_path_factory, corpus):
    return make(run_in(tmp_path_factory.mktemp("habits"), corpus), "multi-input", network="habits")


@pytest.fixture(scope="module")
def pretrained(tmp_path_factory, corpus):
    """A run whose weights were trained by the command for machines that have no pydantic."""
    run = run_in(tmp_path_factory.mktemp("compact"), corpus)
    Dataset.read(run).pack().save(run.work / "corpus.npz")
    bare = (
        "import sys; sys.modules['pydantic'] = None; import pianoprint_workers.training.rolls as r; r.main()"
    )
    options = [f"--{name}={value}" for name, value in COMPACT.items()]
    done = subprocess.run([sys.executable, "-c", bare, run.work, *options], capture_output=True, text=True)
    assert done.returncode == 0 and "Accuracy on albums left out" in done.stderr, done.stderr
    return run


def test_weights_trained_with_other_options_are_refused(pretrained):
    with pytest.raises(InputError, match="trained with batch 12, not 13"):
        rolls.train(pretrained, find_recipe("resnet").check({**COMPACT, "batch": 13}))


def test_recipe_takes_up_the_weights_and_names_unheard_takes(pretrained):
    weights = (pretrained.work / "final-rolls.pt").stat().st_mtime_ns
    model = make(pretrained, "resnet", **COMPACT)
    assert (pretrained.work / "final-rolls.pt").stat().st_mtime_ns == weights
    assert [named(model, player) for player in range(3)] == model.performers
    figures = {figure.name: figure for figure in model.folder.manifest.card.figures}
    assert figures["Accuracy, albums left out of the rehearsal"].count == 3
    lone = Recording.of(Performance.from_rows([(0, 1, 21, 127)]))
    assert attribute_recording(lone, model).confidence == "none"


def test_habit_branches_name_unheard_takes(habits):
    assert [named(habits, player) for player in range(3)] == habits.performers
    lone = Recording.of(Performance.from_rows([(0, 1, 21, 127)]))
    assert attribute_recording(lone, habits).confidence == "none"


def test_masked_scores_are_the_sum_of_the_branches_left_on(habits):
    notes, scorer = play(0, 99), habits.scorer
    evidence, branches = Hearing.of(notes, scorer).together()[0], scorer.branches(notes)
    assert all(np.ptp(branches[domain]) > 0 for domain in DOMAINS)
    expected = branches["melody"] + branches["dynamics"]
    np.testing.assert_allclose(scorer.domain_scores(evidence, {"melody", "dynamics"}), expected, atol=1e-6)
    assert not scorer.domain_scores(evidence, ()).any()
    with pytest.raises(InputError, match='No domain "timbre"'):
        scorer.domain_scores(evidence, ["timbre"])


@pytest.mark.parametrize("change", CHANGES)
def test_habit_branches_keep_to_their_domains(habits, change):
    assert moved(habits.scorer.branches, change) == CHANGES[change]


def test_heads_must_divide_the_features():
    with pytest.raises(InputError, match="0, 4, 8, 16"):
        find_recipe("multi-input").check({"heads": 5})


@full_size
@pytest.mark.parametrize(
    ("recipe", "options"),
    [
        ("resnet", {"network": "resnet18"}),
        ("resnet", {"network": "resnet34"}),
        ("resnet", {"network": "resnet50"}),
        ("crnn", {}),
        ("multi-input", {"network": "resnet18", "heads": 4, "pooling": "max"}),
        ("multi-input", {"network": "crnn"}),
    ],
    ids=lambda value: value if isinstance(value, str) else value.get("network", ""),
)
def test_full_size_network_trains_and_is_served(tmp_path, recipe, options):
    for player, take in np.ndindex(2, 2):
        (folder := tmp_path / "corpus" / f"Player {player}").mkdir(parents=True, exist_ok=True)
        (folder / f"{take}.mid").write_bytes(write_midi(play(player, take, seconds=28)))
    model = make(run_in(tmp_path, tmp_path / "corpus"), recipe, steps=2, batch=2, **options)
    first, second = (Hearing.of(play(player, 9, seconds=20), model.scorer).evidence for player in (0, 1))
    assert np.isfinite(first).all() and not np.array_equal(first, second)
    if recipe == "multi-input":
        assert not np.array_equal(model.scorer.domain_scores(first, ["rhythm"]), model.scorer.score(first)[0])
        assert {change: moved(model.scorer.branches, change, seconds=20) for change in CHANGES} == CHANGES
