import shutil

import pytest
from synthetic import play, write_corpus

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.errors import InputError
from pianoprint.performance.recording import Recording
from pianoprint.store.registry import Registry
from pianoprint_workers.recipes import find_recipe


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("corpus"), performers=5, recordings=6)


@pytest.fixture(scope="module")
def newcomers(tmp_path_factory):
    return write_corpus(tmp_path_factory.mktemp("newcomers"), performers=2, recordings=3, seed=1)


@pytest.fixture(scope="module")
def mine(make, corpus):
    return make("mine", "quick", corpus)


def unheard(model, player):
    return attribute_recording(Recording.of(play(player, 99)), model)


def test_quick_model_names_unheard_takes_and_doubts_strangers(mine):
    assert [unheard(mine, player).performer for player in range(5)] == [f"Player {n}" for n in range(5)]
    assert "high" not in {unheard(mine, player).confidence for player in range(50, 60)}


def test_model_says_where_it_came_from(mine, home):
    manifest = mine.folder.manifest
    assert (manifest.provenance.recipe, manifest.provenance.seed) == ("quick", 0)
    assert manifest.provenance.base == f"default@{Registry(home).load('default').version}"
    assert [performer.recordings for performer in manifest.performers] == [6] * 5
    assert mine.usage.recording_totals.tolist() == [6] * 5


def test_same_seed_gives_the_same_weights(make, corpus, mine):
    assert make("again", "quick", corpus).folder.manifest.checksums == mine.folder.manifest.checksums


def test_two_performers_with_two_recordings_each_are_enough(make, tmp_path):
    model = make("tiny", "quick", write_corpus(tmp_path, performers=2, recordings=2))
    assert [unheard(model, player).ranking[0].performer for player in (0, 1)] == ["Player 0", "Player 1"]


def test_shuffled_labels_give_chance_and_no_confidence(make, corpus, tmp_path):
    for number, take in enumerate(sorted(corpus.rglob("*.mid"))):
        (tmp_path / f"Label {number % 6}").mkdir(exist_ok=True)
        shutil.copy(take, tmp_path / f"Label {number % 6}" / f"{number}.mid")
    model = make("shuffled", "quick", tmp_path)
    figures = {figure.name: figure.value for figure in model.folder.manifest.card.figures}
    assert figures["Accuracy, cross-validation"] < 0.4
    assert {unheard(model, player).confidence for player in range(5)} == {"none"}


def test_one_performer_is_refused_with_the_reason(make, tmp_path):
    with pytest.raises(InputError, match="enough music: 1, of 2 needed"):
        make("alone", "quick", write_corpus(tmp_path, performers=1))


def test_enrolment_adds_to_a_users_model_again_and_again(make, mine, newcomers, tmp_path):
    make("more", "enrol", newcomers, base="mine")
    model = make("most", "enrol", write_corpus(tmp_path, performers=1, recordings=3, seed=2), base="more")
    players = [0, 1, 2, 3, 4, 100, 101, 200]
    assert model.performers == [f"Player {n}" for n in players]
    assert [unheard(model, n).ranking[0].performer for n in players] == model.performers
    assert model.usage.recording_totals.tolist() == [6] * 5 + [3] * 3


def test_enrolling_a_known_performer_is_refused(make, mine, corpus):
    with pytest.raises(InputError, match="already knows Player 0"):
        make("twice", "enrol", corpus, base="mine")


@pytest.mark.parametrize(
    ("options", "message"),
    [({"step": 5}, 'option "step": it has seed, .*steps'), ({"steps": -1}, "-1 was given")],
)
def test_options_are_checked(options, message):
    with pytest.raises(InputError, match=message):
        find_recipe("network").check(options)
