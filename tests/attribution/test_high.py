"""Only a model that has met the bar on unheard recordings and on strangers answers `high`."""

import pytest
from synthetic import play

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.models.high import lacking
from pianoprint.models.manifest import Card, Figure
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.store.registry import Registry


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


def card(precision=(1, 100), strangers=(0.05, 100), *more, limits=()):
    figures = [
        ("Precision of high, cross-validation", *precision),
        ("Share given high, strangers", *strangers),
        *more,
    ]
    made = [Figure(name=name, value=value, count=count) for name, value, count in figures]
    return Card(description="", figures=made, limits=limits)


def test_the_bar():
    assert lacking(card()) is None
    assert "under 99%" in lacking(card(precision=(0.98, 500)))
    assert "99 such answers" in lacking(card(precision=(1, 99)))
    assert "over 5%" in lacking(card(strangers=(0.06, 500)))
    assert "on 99 recordings" in lacking(card(strangers=(0, 99)))
    assert "on 0 recordings" in lacking(card(limits=["No real stranger was tried. They were imitated."]))
    assert "under 99%" in lacking(card((1, 900), (0, 900), ("Precision of high, held-out", 0.9, 10)))


def test_which_shipped_models_give_high(home):
    names = ("default", "multi-input", "resnet", "bag-of-features")
    limits = [Registry(home).card(name).limits[0] for name in names]
    assert ["never gives high" in limit for limit in limits] == [False, False, True, True]


def test_a_model_of_few_recordings_stops_at_medium(make, players):
    model = make("few", "quick", players)
    model.calibration = model.calibration.model_copy(update={"trust": [9] + [0] * 9, "high": 0.9})
    answer = attribute_recording(Recording.of(play(1, 99)), model)
    assert (answer.performer, answer.confidence) == ("Player 1", "medium")
    assert answer.certainty < 0.9 < answer.ranking[0].overall
    assert any("never gives high" in reason for reason in answer.reasons)


def test_enrolling_keeps_high_for_the_base_models_performers_alone(make, players, reference):
    model = make("more", "enrol", players)
    path = min((reference / "data/pijama/midi_kong").glob("*/Thelonious Monk/*/*"))
    assert attribute_recording(read_recording(path.read_bytes()), model).confidence == "high"
    model.calibration = model.calibration.model_copy(update={"trust": [9] + [0] * 9, "high": 0.7})
    newcomer = attribute_recording(Recording.of(play(1, 99)), model)
    assert (newcomer.performer, newcomer.confidence) == ("Player 1", "medium")
