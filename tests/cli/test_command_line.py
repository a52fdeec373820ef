import csv
import io
import json
import os
import pty
import shutil
import subprocess
import sys
import termios
import zipfile
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

import pianoprint
from pianoprint_services.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples/blues.mid"
COMMAND = [sys.executable, "-m", "pianoprint_services.cli"]


def run(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


def lines(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.fixture
def tapes(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("a.mid", "b/c.MIDI", "z.mid"):
        shutil.copy(EXAMPLE, tmp_path / name)
    (tmp_path / "b/bad.mid").write_text("not music")
    (tmp_path / "._a.mid").write_text("litter")
    return tmp_path


def test_json_is_the_python_answer_with_a_file_field():
    result = run("attribute", EXAMPLE, "--format", "json", "--top", 3, "--start", "0:02", "--end", 40)
    expected = pianoprint.attribute(EXAMPLE, top=3, start=2, end=40).model_dump(mode="json")
    assert (result.exit_code, result.stderr) == (0, "")
    assert lines(result) == [{"file": str(EXAMPLE)} | expected]


def test_a_bad_file_is_reported_and_the_others_go_on(tapes):
    with zipfile.ZipFile(tapes / "more.zip", "w") as archive:
        archive.write(EXAMPLE, "in/d.mid")
    result = run("attribute", tapes, tapes / "more.zip", "--format", "json")
    found = lines(result)
    names = ["a.mid", "b/bad.mid", "b/c.MIDI", "z.mid", "more.zip/in/d.mid"]
    assert [line["file"] for line in found] == [f"{tapes}/{name}" for name in names]
    assert found.pop(1).keys() == {"file", "error"}
    assert all(line["ranking"] == found[0]["ranking"] for line in found)
    assert result.exit_code == 1


def test_the_table_has_a_line_a_file_and_errors_go_to_standard_error(tapes):
    result = run("attribute", tapes)
    nearest = pianoprint.attribute(EXAMPLE).ranking[0].performer
    assert [nearest in line for line in result.stdout.splitlines() if str(tapes) in line] == [True] * 3
    assert "bad.mid: " in result.stderr
    assert "1 of 4 files" in result.stderr


def test_candidates_narrow_the_ranking_and_the_csv():
    shortlist = ["--candidate", "evans, bill", "--candidate", "ANDRE PREVIN"]
    (row,) = csv.DictReader(io.StringIO(run("attribute", EXAMPLE, *shortlist, "--format", "csv").stdout))
    assert {row["performer_1"], row["performer_2"]} == {"Bill Evans", "André Previn"}
    assert "performer_3" not in row


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--candidate", "Bil Evans"], 'Did you mean "Bill Evans"?'),
        (["--model", "nope"], '"nope"'),
        (["--start", "9", "--end", "3"], "must come after"),
        (["--start", "soon"], '"soon" is not a time'),
    ],
)
def test_a_bad_option_is_refused_once_before_any_file(tapes, options, message):
    result = run("attribute", tapes, *options)
    assert (result.stdout, result.stderr.count(message)) == ("", 1)
    assert result.exit_code != 0


@pytest.mark.parametrize("output_format", ["table", "json", "csv"])
def test_file_names_stay_text(tmp_path, monkeypatch, output_format):
    monkeypatch.chdir(tmp_path)
    shutil.copy(EXAMPLE, "=1+1\x1b[2J\udcff.mid")
    Path("bad\x1b]0;title\x07.mid").touch()
    output = run("attribute", ".", "--format", output_format).output
    assert "[2J" in output
    assert "title" in output
    assert not {"\x1b", "\x07"} & set(output)
    assert "\n=" not in output


def test_a_closed_pipe_ends_quietly(tapes):
    reading, writing = os.pipe()
    os.close(reading)
    command = [*COMMAND, "attribute", tapes, "--format", "json"]
    done = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert done.stderr == b""


def test_a_terminal_gets_a_progress_bar_and_the_results_stay_clean(tapes):
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    command = [*COMMAND, "attribute", tapes, "--format", "json"]
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=terminal)
    os.close(terminal)
    assert b"0/4" in os.read(screen, 4096)
    os.close(screen)
    assert len(lines(done)) == 4


def test_help_imports_nothing_heavy():
    done = subprocess.run([sys.executable, "-X", "importtime", *COMMAND[1:], "--help"], capture_output=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.decode().splitlines()}
    assert "click" in imported
    assert not imported & {"numpy", "pydantic", "onnxruntime", "bentoml", "matplotlib"}


def test_models_and_their_cards():
    (listed,) = (line for line in lines(run("models", "--format", "json")) if line["name"] == "default")
    assert listed["version"] == pianoprint.attribute(EXAMPLE).model.version
    assert listed["version"] in run("models").stdout
    for output_format in ("table", "json", "csv"):
        assert "Bill Evans" in run("models", "show", "default", "--format", output_format).stdout


def test_serve_takes_its_port_from_the_option():
    environment = os.environ | {"PIANOPRINT_PORT": "not used"}
    command = [*COMMAND, "serve", "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, env=environment) as server:
        try:
            url = next(word for line in server.stderr for word in line.split() if "//127.0.0.1:" in word)
            assert httpx.get(url.rstrip("/.,") + "/livez", timeout=60, trust_env=False).status_code == 200
        finally:
            server.kill()


def test_evaluate_scores_the_held_out_split_and_writes_a_report(tapes):
    first, second, third = (ranked.performer for ranked in pianoprint.attribute(EXAMPLE, top=3).ranking)
    rows = [
        f"a.mid;{first.upper()};validation",
        f"z.mid;{second};validation",
        f"z.mid;{third};validation",
        "z.mid;Nobody Known;validation",
        f"b/bad.mid;{first};validation",
        f"b/c.MIDI;{first};train",
    ]
    (tapes / "corpus.csv").write_text("\n".join(["file;pianist;split", *rows]), encoding="utf-8")
    command = ["evaluate", tapes / "corpus.csv", "--candidate", first, "--candidate", second]
    result = run(*command, "--format", "json", "--report", tapes / "report.html")
    (found,) = lines(result)
    assert (found["recordings"], found["accuracy"], found["top5"]) == (2, 0.5, 1)
    assert (found["strangers"]["recordings"], found["not_candidates"]["recordings"]) == (1, 1)
    assert (found["splits"], len(found["failures"]), result.exit_code) == (["validation"], 1, 1)
    assert "bad.mid" in (tapes / "report.html").read_text(encoding="utf-8")
    assert "the validation recordings" in run(*command).stdout
    overall = next(csv.DictReader(io.StringIO(run(*command, "--split", "train", "--format", "csv").stdout)))
    assert (overall["recordings"], overall["accuracy"]) == ("1", "1.0")


def test_a_report_is_never_written_over_the_corpus(tapes):
    corpus = tapes / "corpus.csv"
    corpus.write_text("path,performer\na.mid,Bill Evans\n")
    assert run("evaluate", corpus, "--report", corpus).exit_code == 2
    assert corpus.read_text().startswith("path")
