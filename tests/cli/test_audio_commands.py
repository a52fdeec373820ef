"""Audio on the command line. One clip is transcribed, and the home folder keeps it for the other tests."""

import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

import pianoprint
from examples import make_continuo
from pianoprint_services.cli import main
from tests import sounds

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture(scope="module")
def tape(tmp_path_factory):
    """Ten seconds of the example take."""
    samples = sounds.render(make_continuo.take(0), seconds=10)
    return sounds.write(tmp_path_factory.mktemp("audio") / "tape.flac", samples)


@pytest.fixture
def run(tape, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(tape.parent / "home"))
    return lambda *words: CliRunner().invoke(main, list(map(str, words)), catch_exceptions=False)


@pytest.mark.slow
def test_audio_and_its_transcription_get_one_answer(run, tape, tmp_path):
    made = json.loads(run("transcribe", tape, "-o", tmp_path / "tape.mid", "--format", "json").stdout)
    assert made["seconds"] == pytest.approx(10, abs=0.1)
    assert abs(made["tuning_cents"]) < 10
    shutil.copy(tape, tmp_path / "misnamed.mid")
    shutil.copy(tape, tmp_path / "tape.FLAC")
    (tmp_path / "notes.txt").write_text("Box 1")
    result = run("attribute", tmp_path, "--format", "json")
    answers = [json.loads(line) | {"file": ""} for line in result.stdout.splitlines()]
    assert answers == [pianoprint.attribute(tape.read_bytes()).model_dump(mode="json") | {"file": ""}] * 3
    assert answers[0]["input"]["source"] == "audio"
    assert (result.exit_code, "notes.txt" in result.stderr) == (0, True)


@pytest.mark.slow
def test_a_continuo_take_in_audio_is_aligned(run, tape):
    played = make_continuo.take(0)
    found = pianoprint.align_continuo(EXAMPLES / "continuo.musicxml", tape)
    onsets = [note.onset for note in found.bass if note.onset is not None]
    assert found.input.source == "audio"
    assert len(onsets) >= 8
    assert all(abs(played.onset - onset).min() < 0.05 for onset in onsets)


@pytest.mark.slow
def test_evaluate_scores_audio_and_reports_a_file_without_piano(run, tape, tmp_path):
    sounds.write(tmp_path / "Bill Evans/blank.wav", sounds.silence(6))
    shutil.copy(tape, tmp_path / "Bill Evans")
    figures = json.loads(run("evaluate", tmp_path, "--format", "json").stdout)
    assert figures["recordings"] == 1
    assert [fault["error"] for fault in figures["failures"]] == [
        "No piano was found in the audio. It holds silence."
    ]


@pytest.mark.parametrize("name", ["tape.flac", "link.mid", "new.wav"])
def test_transcribe_never_writes_over_audio(run, tape, tmp_path, name):
    master = Path(shutil.copy(tape, tmp_path))
    (tmp_path / "link.mid").symlink_to(master)
    result = run("transcribe", master, "-o", tmp_path / name)
    assert (result.exit_code, "never written over" in result.stderr) == (2, True)
    assert master.read_bytes() == tape.read_bytes()
