"""Training a chart model on made-up charts of two harmonic styles."""

import random
from dataclasses import replace

import numpy as np
import pytest
import torch

from pianoprint.charts import tokens as columns
from pianoprint.charts.changes import Changes
from pianoprint.charts.model import NETWORK, ChartModel
from pianoprint.charts.readers import read_charts
from pianoprint.errors import InputError
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.models.folder import ModelFolder
from pianoprint.models.graphs import Graph
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_workers.charts import fitting
from pianoprint_workers.charts.dataset import genre_of, prepare
from pianoprint_workers.charts.folds import tunes
from pianoprint_workers.charts.network import PRESETS, ChartNetwork
from pianoprint_workers.charts.training import Plan, masked, train_network
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run

pytestmark = pytest.mark.slow

BARS = {
    "Modal": ["Dm11", "Ebm11", "F7sus", "Abmaj7#11", "Bm9", "G7sus"],
    "Tonal": ["Dm7 G7", "Cmaj7", "Em7 A7", "Gm7 C7", "Fmaj7", "C6"],
}
STYLES = list(BARS) * 12


def text(number):
    bars = random.Random(number).choices(BARS[STYLES[number % 2]], k=8)
    return f"Title: Tune {number}\n| {' | '.join(bars)} |\n"


def charts(numbers):
    data = "\n".join(map(text, numbers)).encode()
    return list(read_charts(data, source="book.txt", limits=DEFAULT_LIMITS))


def styled():
    return prepare(charts(range(24)), [{"harmonic_style": style} for style in STYLES], fewest=2)


def test_the_recipe_learns_harmonic_style_from_a_table_with_gaps(tmp_path):
    (tmp_path / "book.txt").write_text("\n".join(map(text, range(24))))
    rows = [f"Tune {n},{STYLES[n] if n < 18 else ''},{1940 + n if n > 14 else ''}" for n in range(24)]
    (tmp_path / "book.csv").write_text("\n".join(["title,harmonic style,year", *rows]))
    (work := tmp_path / "work").mkdir()
    progress = []
    run = Run(tmp_path / "book.txt", work, Settings(home=tmp_path), lambda done, *_: progress.append(done))
    model = ChartModel("mine", ModelFolder.open(find_recipe("charts").make(run, {"steps": 60})))

    unseen = [chart.transposed(5) for chart in charts(range(100, 110))]
    said = model.predict(unseen)
    assert model.heads == ("year", "harmonic_style")
    assert model.classes == {"harmonic_style": ["Modal", "Tonal"]}
    assert said.probabilities["harmonic_style"].argmax(axis=1).tolist() == [0, 1] * 5
    assert ((said.year >= 1950) & (said.year <= 1970)).all()
    network = Graph(model.folder.read(NETWORK))
    alone = [network(tokens=columns.tokens(Changes.of(chart))[None])[0, -2:].argmax() for chart in unseen]
    assert alone == [0, 1] * 5
    assert progress == sorted(progress) and progress[-1] > 0.8


def test_a_model_of_the_papers_size_is_published_and_served(tmp_path, server):
    (tmp_path / "book.txt").write_text(
        "\n".join(text(n).replace("\n", f"\nYear: {1940 + n}\n", 1) for n in range(6))
    )
    (work := tmp_path / "work").mkdir()
    run, registry = Run(tmp_path / "book.txt", work, Settings(home=tmp_path)), Registry(server.home)
    version = registry.publish("book", find_recipe("charts").make(run, {"preset": "paper", "steps": 2}))
    try:
        [said] = server.http.post("/v1/charts/analyses?model=book", content=text(3)).json()["charts"]
        maps = server.http.get("/v1/charts/maps?model=book").json()
    finally:
        registry.delete("book")
    assert said["model"] == maps["model"] == {"name": "book", "version": version}
    assert (said["same_tune"]["title"], said["tonality"]) == ("Tune 3", None)
    assert [each["labels"] for each in maps["standards"]] == [{"year": 1940 + n} for n in range(6)]
    assert said["places"]["year"] == pytest.approx(maps["maps"]["year"][3], abs=0.01)


def test_training_goes_on_from_its_checkpoint(tmp_path):
    steps = []
    for count in (3, 4):
        plan = Plan(PRESETS["compact"], count)
        train_network(
            styled(), plan, checkpoint=tmp_path / "n.pt", progress=lambda step, _: steps.append(step)
        )
    assert steps[-2:] == [3, 4]
    assert torch.load(tmp_path / "n.pt", weights_only=True)["optimisers"][0][0]["step"] == 4
    train_network(
        styled(), plan, checkpoint=tmp_path / "n.pt", progress=lambda *_: pytest.fail("trained again")
    )


def test_masking_hides_a_quarter_of_the_chords_and_the_steps_that_leave_them():
    torch.manual_seed(0)
    one = torch.from_numpy(columns.tokens(Changes.of(charts([1])[0])))
    rows, hidden = masked(torch.nn.functional.pad(one, (0, 0, 0, 2)).repeat(400, 1, 1), 0.25)
    assert not hidden[:, -2:].any()
    rows, hidden = rows[:, :-2], hidden[:, :-2]
    assert hidden.float().mean() == pytest.approx(0.25, abs=0.03)
    assert not rows[hidden][:, columns.CHORD].any()
    assert not rows[hidden.roll(1, dims=1)][:, columns.STEP].any()
    assert rows[~hidden][:, columns.ROOT].any(dim=1).all()


def test_padding_does_not_change_what_the_papers_network_says():
    network = ChartNetwork(PRESETS["paper"], {"composer": 3, "tonality": 24}).eval()
    rows = torch.from_numpy(columns.tokens(Changes.of(charts([1])[0])))[None]
    with torch.no_grad():
        bare, padded = network(rows), network(torch.nn.functional.pad(rows, (0, 0, 0, 5)))
    assert bare.shape == (1, 64 + 3 + 64 + 24)
    assert torch.allclose(bare, padded, atol=1e-4)


def test_charts_past_the_anchors_are_still_learned_from(monkeypatch):
    monkeypatch.setattr(fitting, "MOST_ANCHORS", 6)
    heads = fitting.fit_linear_heads(styled())
    assert len(heads.likeness.profiles) == 6
    said = [heads.scores(Changes.of(chart))["harmonic_style"].argmax() for chart in charts(range(100, 110))]
    assert said == [0, 1] * 5


def test_charts_without_labels_are_refused():
    with pytest.raises(InputError, match="no labels to learn from"):
        prepare(charts(range(4)), [{"genre": "Swing"}] * 4, fewest=2)


def test_spellings_of_a_composer_are_one_class_and_a_rare_one_is_none():
    names = ["Monk, Thelonious", "Monk, Thelonious", "thelonious monk", "Bill Evans", "Bill Evans", "Doe, Jo"]
    dataset = prepare(charts(range(6)), [{"composer": name} for name in names], fewest=2)
    assert dataset.layout.classes == {"composer": ["Bill Evans", "Monk, Thelonious"]}
    assert dataset.targets["composer"].tolist() == [1, 1, 1, 0, 0, -1]


def test_a_tunes_other_charts_and_its_contrafacts_share_its_fold():
    one, other, third = (
        replace(c, title=t) for c, t in zip(charts([0, 1, 3]), ["Oak", "Elm", "Oak 2"], strict=True)
    )
    tune = tunes([one, other, third, replace(other.transposed(3), title="Ash")])
    assert tune[0] == tune[2] != tune[1] == tune[3]
    assert len(np.unique(tune)) == 2


def test_genre_comes_from_the_feel_without_its_tempo():
    feels = ["Medium Up Swing", "Slow Swing", "Bossa Nova", "Even 8ths", "Ballad", "bluegrass"]
    assert [*map(genre_of, feels)] == ["Swing", "Swing", "Latin", "Even eighths", "Ballad", "Bluegrass"]
