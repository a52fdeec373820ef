"""Maps, neighbours and contrafacts, with descriptors that are known beforehand."""

import json
from dataclasses import replace
from itertools import count, islice

import numpy as np
import pytest

from pianoprint.charts.analysis import BATCH, analyse
from pianoprint.charts.atlas import INDEX, Atlas, maps_of
from pianoprint.charts.chart import Bar, Chord
from pianoprint.charts.model import Predictions
from pianoprint.charts.readers import typed
from pianoprint.charts.titles import title_key
from pianoprint.errors import InputError
from pianoprint.models.folder import ModelFolder, write_model
from pianoprint.store.registry import SHIPPED
from pianoprint_workers.charts.mapping import draw_maps, make_atlas, rotated_onto

TURN = "Bb G7 | Cm7 F7 | Dm7 G7 | Cm7 F7 | Bb7 | Eb7 | Bb F7 | Bb"
RHYTHM = f"{TURN} | {TURN} | D7 | % | G7 | % | C7 | % | F7 | % | {TURN}"
BOP_TURN = "Bb6 G7b9 | Cm9 F13 | Dm7 Db7 | Cm7 F7#5 | Fm7 Bb7 | Ebmaj7 Ab7 | Bb6/F F7 | Bbmaj7"
BOP = f"{BOP_TURN} | {BOP_TURN} | Am7 | D9 | Dm7 | G13 | Gm7 | C7#11 | Cm7 | F7 | {BOP_TURN}"


def written(title, bars):
    (chart,) = typed.read(f"| {bars} |", source="typed")
    return replace(chart, title=title)


def book(size):
    """Rhythm changes, and then tunes of random sevenths, one for each year."""
    rng, first = np.random.default_rng(0), written("I Got Rhythm", RHYTHM)

    def tune(number):
        bars = tuple(
            Bar(((0.0, Chord(root, "7", 0b10010010001)),)) for root in rng.integers(12, size=32).tolist()
        )
        return replace(first, title=f"Tune {number}", bars=bars)

    charts = [first, *map(tune, range(1, size))]
    return [replace(chart, year=1930 + number) for number, chart in enumerate(charts)]


class Oracle:
    """A model that describes a chart by its stated year, and by whether that is odd."""

    name, version = "oracle", "1"

    def __init__(self, charts, path):
        self.classes = {"genre": ["Even", "Odd"]}
        self.files = make_atlas(
            charts, self.predict(charts), seed=0, labels=[{"genre": "Swing"}] + [{}] * (len(charts) - 1)
        )
        self.folder = write_model(path, ModelFolder.open(SHIPPED / "default").manifest, self.files)

    def predict(self, charts):
        years = np.array([chart.year or 1930 for chart in charts], float)
        parity = np.eye(2)[years.astype(int) % 2]
        descriptors = {"year": np.outer(years - 1900, np.ones(64)), "genre": np.tile(parity, 32)}
        return Predictions(year=years, probabilities={"genre": parity}, descriptors=descriptors)


@pytest.fixture(scope="module")
def oracle(tmp_path_factory):
    return Oracle(book(12), tmp_path_factory.mktemp("oracle") / "model")


def test_older_tunes_lie_to_the_left(oracle):
    assert np.corrcoef(np.array(maps_of(oracle).maps["year"])[:, 0], range(12))[0, 1] > 0.9


def test_a_turned_map_is_turned_back_and_a_mirrored_one_stays_mirrored():
    points = np.array([[3.0, 0], [-1, 1], [-2, -1]])
    assert rotated_onto(points @ [[0, 1], [-1, 0]], points) == pytest.approx(points)
    assert np.linalg.det(rotated_onto(points * [1, -1], points)[:2]) == pytest.approx(-3)


def test_in_a_blend_neighbours_are_alike_in_both_respects():
    rng, kinds = np.random.default_rng(0), np.arange(40) % 4
    descriptors = {
        head: np.outer(side, np.ones(4)) + rng.normal(0, 0.02, (40, 4))
        for head, side in (("form", kinds % 2), ("genre", kinds // 2))
    }
    maps = draw_maps(descriptors, np.full(40, np.nan), seed=0)

    def alike(points):
        return (kinds[np.linalg.norm(points[:, None] - points, axis=2).argsort()[:, 1]] == kinds).mean()

    assert alike(maps["form+genre"]) == 1
    assert alike(maps["form"]) < 0.8


@pytest.mark.parametrize("size", [1, 2])
def test_the_smallest_corpora_are_mapped(size, tmp_path):
    (said,) = analyse(book(1), Oracle(book(size), tmp_path / "model"))
    assert np.isfinite(list(said.places.values())).all()
    assert len(said.nearest) == size - 1


def test_a_guessed_label_is_marked(oracle):
    stated, guessed, *_ = maps_of(oracle).standards
    assert (stated.labels["genre"], stated.predicted) == ("Swing", [])
    assert (guessed.labels, guessed.predicted) == ({"year": 1931, "genre": "Odd"}, ["genre"])


def test_a_known_tune_lands_on_its_own_point_and_is_not_its_own_neighbour(oracle):
    (said,) = analyse([book(12)[4]], oracle)
    assert said.places["year+genre"] == pytest.approx(maps_of(oracle).maps["year+genre"][4], abs=0.01)
    assert (said.same_tune.index, said.contrafacts) == (4, [])
    assert {other.title for other in said.nearest[:2]} == {"Tune 2", "Tune 6"}


def test_the_fields_of_missing_heads_are_null(oracle):
    (said,) = analyse(book(1), oracle)
    assert (said.year, said.genre) == (1930, "Even")
    assert [said.tonality, said.form, said.composers, said.harmonic_style] == [None] * 4


def test_a_contrafact_is_found_through_substitutions_in_every_key(oracle):
    first, *others = analyse((written("Line", BOP).transposed(step) for step in range(12)), oracle)
    assert ([other.title for other in first.contrafacts], first.same_tune) == (["I Got Rhythm"], None)
    assert others == [first] * 11


def test_an_introduction_and_a_coda_do_not_hide_the_changes(oracle):
    intro, tune = written("", "E7 | A7 | E7").bars, written("Line", RHYTHM)
    bars = (
        replace(intro[0], section="intro"),
        *intro[1:],
        replace(tune.bars[0], section="A"),
        *tune.bars[1:],
        *intro,
    )
    assert next(analyse([replace(tune, bars=bars)], oracle)).contrafacts[0].similarity == 1


@pytest.mark.parametrize("title", ["i got rhythm (Parker's changes)", "I Got Rythm"])
def test_the_tune_itself_is_no_contrafact(oracle, title):
    (said,) = analyse([written(title, BOP)], oracle)
    assert (said.same_tune.title, said.contrafacts) == ("I Got Rhythm", [])


@pytest.mark.parametrize("bars", ["Bb G7 | Cm7 F7", " | ".join(["Bb"] * 32)])
def test_a_turnaround_or_a_drone_matches_nothing(oracle, bars):
    (said,) = analyse([written("I Got Rhythm", bars)], oracle)
    assert (said.same_tune, said.contrafacts) == (None, [])


def test_titles_match_however_they_are_filed():
    assert title_key("Oh, Lady Be Good!") == title_key("oh lady be good") != title_key("Lady Bird")


def test_a_playlist_is_not_read_far_ahead(oracle):
    taken, (chart,) = count(), book(1)
    list(islice(analyse((chart for _ in taken), oracle), 3))
    assert next(taken) == BATCH


def test_maps_from_a_later_release_are_refused(oracle, tmp_path):
    later = json.dumps(json.loads(oracle.files[INDEX]) | {"format_version": 2}).encode()
    folder = write_model(tmp_path / "later", oracle.folder.manifest, oracle.files | {INDEX: later})
    with pytest.raises(InputError, match="Upgrade"):
        Atlas.read(folder)
