"""Generated players who differ only in one planted lick each. Player 0 has another lick in a trio."""

import csv
import json
import shutil

import numpy as np
import pytest
from click.testing import CliRunner

from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.study.regions import lime

pytestmark = pytest.mark.slow

NAMES = ["Ann", "Bo", "=Cy<script>", "Di $x$"]
LICKS = [(0, -3, -7, -10), (0, -2, -4, -3), (0, 5, 0, 5), (0, 4, 8, 9)]
TRIO_LICK = (0, 6, 7, 1)
TAKES = 20


def improvise(lick, chance):
    rows, time = [], 0.0
    for phrase in range(24):
        shape = lick if phrase % 3 == 0 else chance.integers(-5, 6, 4)
        for pitch in chance.integers(70, 80) + np.array(shape):
            rows.append((time, time + 0.15, pitch, 80))
            time += chance.choice([0.2, 0.3])
        rows += [(time, time + 0.2, pitch, 60) for pitch in 36 + chance.choice(14, 3, replace=False)]
        time += 0.4
    return Performance.from_rows(rows)


def write(folder, *, shuffled=False):
    chance, rows = np.random.default_rng(0), []
    for number in range(len(NAMES) * TAKES):
        player, take = divmod(number, TAKES)
        lick = TRIO_LICK if player == 0 and take % 2 else LICKS[player]
        if shuffled:
            lick = LICKS[chance.integers(len(LICKS))]
        (folder / f"{number}.mid").write_bytes(write_midi(improvise(lick, chance)))
        rows.append(
            (f"{number}.mid", NAMES[player], ("solo", "trio")[take % 2], "test" if take < 6 else "train")
        )
    with (folder / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "performer", "context", "split"), *rows])
    return folder / "list.csv"


def study(corpus, out, *arguments):
    return CliRunner().invoke(
        main,
        ["study", str(corpus), "--out", str(out), "--iterations", "60", *arguments],
        catch_exceptions=False,
    )


def table(out, name):
    with (out / "tables" / f"{name}.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def skipped(out):
    return {part["part"]: part["skipped"] for part in json.loads((out / "study.json").read_text())["parts"]}


def train(corpus, name, home, work, recipe="bag-of-features", **options):
    made = find_recipe(recipe).make(Run(corpus, work, Settings(home=home)), options)
    Registry(home).publish(name, made)


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write(tmp_path_factory.mktemp("planted"))


@pytest.fixture(scope="module")
def home(corpus, tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIANOPRINT_HOME", str(home := tmp_path_factory.mktemp("models")))
        train(corpus, "bag", home, tmp_path_factory.mktemp("work"), trials=1)
        train(corpus, "four", home, tmp_path_factory.mktemp("work"), "multi-input", network="habits")
        yield home


@pytest.fixture(scope="module")
def out(corpus, home, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    assert study(corpus, out, "--roll-model", "bag", "--domain-model", "four").exit_code == 0
    return out


def test_melody_matters_and_harmony_does_not(out):
    assert all(float(row["accuracy"]) > 0.9 for row in table(out, "classifiers")[:3])
    lost = {row["domain"]: float(row["accuracy lost"]) for row in table(out, "importance")[:2]}
    assert lost["melody"] > 0.6
    assert abs(lost["harmony"]) < 0.05


def test_player_who_changes_in_a_trio_stands_out_in_melody_alone(out):
    rows = table(out, "contexts")
    [changed] = [row for row in rows if row["domain"] == "melody" and float(row["r"]) < 0.8]
    assert changed["performer"] == "Ann"
    assert float(changed["corrected p"]) == pytest.approx(2 / 61, abs=1e-6)  # below every shuffle
    assert all(float(row["corrected p"]) > 0.05 for row in rows if row["domain"] == "harmony")


def test_planted_lick_is_typical_and_is_where_the_table_says(out, corpus):
    [row] = [r for r in table(out, "patterns") if (r["performer"], r["semitones"]) == ("Bo", str(LICKS[1]))]
    assert (row["typical"], row["description"], int(row["count"])) == (
        "most",
        "chromatic enclosure",
        8 * TAKES,
    )
    places = [r for r in table(out, "places") if (r["performer"], r["semitones"]) == ("Bo", str(LICKS[1]))]
    assert len(places) == 8 * TAKES
    for place in places[::13]:
        notes = read_recording((corpus.parent / place["recording"]).read_bytes()).performance
        played = notes.between(float(place["start"]) - 0.02, float(place["end"])).pitch
        assert tuple(played - int(place["pitch"])) == LICKS[1]


def test_on_the_components_each_player_lies_toward_their_lick(out):
    def points(name, key):
        return {r[key]: np.array([float(r[f"component {n}"]) for n in range(1, 5)]) for r in table(out, name)}

    pianists, loadings = points("components", "performer"), points("loadings", "semitones")
    for name, lick in (("Bo", LICKS[1]), ("Di $x$", LICKS[3])):
        assert max(loadings, key=lambda shape: loadings[shape] @ pianists[name]) == str(lick)


def test_every_part_runs_and_names_stay_text(out):
    page = (out / "report.html").read_text()
    assert "<script" not in page and "=Cy&lt;script&gt;" in page
    assert "'=Cy<script>" in {row["performer"] for row in table(out, "patterns")}
    assert list(skipped(out).values()) == [None] * 7
    assert "too high" not in page


def test_model_without_domains_is_named_as_the_cause(corpus, home, tmp_path):
    result = study(corpus, tmp_path, "--part", "Domains", "--domain-model", "bag")
    assert (result.exit_code, "has no separate domains" in result.stderr) == (1, True)


def test_shuffled_labels_fall_to_chance(tmp_path):
    parts = ("--part=classifiers", "--part=importance", "--part=contexts")
    assert study(write(tmp_path, shuffled=True), out := tmp_path / "out", *parts).exit_code == 0
    assert all(float(row["95% from"]) < 0.25 for row in table(out, "classifiers"))
    assert all(float(row["accuracy lost"]) < 0.15 for row in table(out, "importance"))
    assert sum(float(row["corrected p"]) < 0.05 for row in table(out, "contexts")) <= 1


def test_finished_parts_are_kept_until_the_options_change(out, corpus, tmp_path):
    shutil.copytree(out, again := tmp_path / "again")
    assert "Studying" not in study(corpus, again, "--part", "importance").stderr
    assert table(again, "regions") == table(out, "regions")
    assert "Studying importance" in study(corpus, again, "--part", "importance", "--seed", "1").stderr
    assert [file.name for file in (again / "tables").iterdir()] == ["importance.csv"]


def test_plain_folders_get_a_split_and_a_warning_about_the_models_own_recordings(
    players, tmp_path, monkeypatch
):
    monkeypatch.setenv("PIANOPRINT_HOME", str(tmp_path / "home"))
    train(players, "own", tmp_path / "home", tmp_path)
    parts = ("--part=contexts", "--part=regions", "--part=domains")
    result = study(
        players, out := tmp_path / "out", *parts, "--roll-model", "own", "--domain-model", "default"
    )
    assert result.exit_code == 1
    assert '"context" column' in result.stderr
    assert "knows 0 of these performers" in skipped(out)["domains"]
    page = (out / "report.html").read_text()
    assert "held out by the seed" in page and "trained on the recordings scored here" in page


def test_tables_written_inside_the_corpus_are_not_read_as_its_list(players, tmp_path):
    shutil.copytree(players, corpus := tmp_path / "corpus")
    assert study(corpus, corpus, "--part=patterns").exit_code == 0
    again = study(corpus, corpus, "--part=patterns")
    assert (again.exit_code, "Studying" in again.stderr) == (0, False)


def test_somebody_elses_report_is_not_overwritten(players, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "Choose another folder" in study(players, tmp_path).stderr
    assert (tmp_path / "report.html").read_text() == "mine"


def test_lime_finds_the_notes_that_the_judge_listens_to():
    clip = improvise(LICKS[0], np.random.default_rng(0)).between(0, 30)

    def judge(notes):
        return float((notes.between(10, 12.5).pitch >= 72).sum() - (notes.between(20, 22.5).pitch < 48).sum())

    regions = lime(clip, judge, 300, np.random.default_rng(0))
    assert list(zip(regions.start[[0, -1]], regions.lowest[[0, -1]], strict=True)) == [(10, 72), (20, 36)]


def test_masking_credits_the_one_domain_that_differs(out):
    alone = {row["domain"]: float(row["accuracy alone"]) for row in table(out, "domains")}
    assert alone.pop("melody") > 0.9
    assert max(alone.values()) < 0.55
    assert float(table(out, "domains")[0]["accuracy lost when masked"]) > 0.4
    assert len(table(out, "domain-combinations")) == 15
    assert all(float(row["melody"]) > 0.8 for row in table(out, "domain-performers"))
