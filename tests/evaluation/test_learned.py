"""An evaluation leaves out what the model learned from, whatever the files are called."""

import csv
import io
import json
import shutil
from dataclasses import replace

import pytest
from click.testing import CliRunner
from synthetic import play

from pianoprint.attribution.model import USAGE
from pianoprint.evaluation.learned import LEARNED
from pianoprint.evaluation.run import evaluate
from pianoprint.models.folder import write_model
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def mine(make, players):
    return make("mine", "quick", players)


@pytest.fixture
def mixed(tmp_path):
    """Two new recordings, a copy of a training one, and a clip of another in a new key."""
    clip = play(1, 1).between(10, 55)
    moved = replace(clip, onset=clip.onset - 7, offset=clip.offset - 7, pitch=clip.pitch + 2)
    (folder := tmp_path / "corpus/Player 1").mkdir(parents=True)
    for name, notes in {"take 0": play(1, 98), "new": play(1, 99), "copy": play(1, 0), "clip": moved}.items():
        (folder / f"{name}.mid").write_bytes(write_midi(notes))
    return folder.parent


def names(evaluation):
    return sorted(file.rpartition("/")[2] for file in evaluation.left_out_files)


def republished(model, home, tmp_path, *, without=(), **provenance):
    files = {name: model.folder.read(name) for name in model.folder.manifest.checksums if name not in without}
    manifest = model.folder.manifest.model_copy(deep=True)
    manifest.provenance = manifest.provenance.model_copy(update=provenance)
    Registry(home).publish("changed", write_model(tmp_path / "model", manifest, files).path)
    return {"model": "changed", "settings": Settings(home=home)}


def test_copies_and_clips_are_left_out(mine, home, mixed):
    found = evaluate(mixed, model="mine", settings=Settings(home=home))
    assert (found.recordings, found.left_out, found.caveats) == (2, 2, [])
    assert names(found) == ["clip.mid", "copy.mid"]


def test_a_model_without_fingerprints_knows_exact_copies_and_says_no_more(mine, home, mixed, tmp_path):
    found = evaluate(mixed, **republished(mine, home, tmp_path, without=[LEARNED]))
    assert "copy.mid" in names(found)
    assert not {"new.mid", "take 0.mid"} & set(names(found))
    assert "other transcriptions may be among those scored" in found.caveats[0]


def test_a_model_that_cannot_tell_says_so(mine, home, mixed, tmp_path):
    found = evaluate(mixed, **republished(mine, home, tmp_path, without=[LEARNED, USAGE], base="gone@0"))
    assert (found.recordings, found.left_out) == (4, 0)
    assert "cannot tell" in found.caveats[0]
    assert '"gone@0", which is not here' in found.caveats[1]


def test_no_format_has_a_figure_for_the_training_corpus(mine, home, players, tmp_path, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(home))

    def run(*more):
        return CliRunner().invoke(main, ["evaluate", str(players), "--model", "mine", *more]).stdout

    for text in (run("--report", str(tmp_path / "page.html")), (tmp_path / "page.html").read_text()):
        assert "Left out: 15 recordings that the model learned from." in text
        assert "Nothing is left to score" in text
        assert "top-1" not in text.lower()
    found = json.loads(run("--format", "json"))
    assert (found["recordings"], found["accuracy"], found["left_out"]) == (0, None, 15)
    [row] = csv.DictReader(io.StringIO(run("--format", "csv")))
    assert (row["accuracy"], row["left_out"]) == ("", "15")


@pytest.mark.parametrize(("model", "left_out"), [("default", 2), ("bag-of-features", 1), ("mine", 2)])
def test_shipped_models_and_those_built_on_them_know_their_recordings(
    mine, home, reference, tmp_path, model, left_out
):
    with (reference / "data/recordings.csv").open(encoding="utf-8") as file:
        solos = [row for row in csv.DictReader(file) if row["context"] == "solo"]
    # Art Tatum is not one of the paper's twenty.
    for name, split in (("Art Tatum", "train"), ("Bill Evans", "train"), ("Bill Evans", "validation")):
        path = next(row["path"] for row in solos if (row["performer"], row["split"]) == (name, split))
        (tmp_path / name).mkdir(exist_ok=True)
        shutil.copy(reference / "data" / path, tmp_path / name / f"{len(split)}.mid")
    found = evaluate(tmp_path, model=model, settings=Settings(home=home))
    assert (names(found), found.caveats) == (["5.mid"] * left_out, [])
