"""train, enrol and jobs, with nothing else running."""

import csv
import json
import os
import signal
import subprocess
import sys

import pytest
from watching import gone, running, until

pytestmark = pytest.mark.slow


@pytest.fixture
def start(tmp_path):
    def start(*arguments):
        command = [sys.executable, "-m", "pianoprint_services.cli", *map(str, arguments)]
        environment = os.environ | {"PIANOPRINT_HOME": str(tmp_path / "home")}
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        started.append(subprocess.Popen(command, cwd=tmp_path, env=environment, **pipes))
        return started[-1]

    started = []
    yield start
    for process in started:
        with process:
            process.kill()


@pytest.fixture
def run(start):
    def run(*arguments, status=0):
        process = start(*arguments)
        output, remarks = process.communicate(timeout=120)
        assert process.returncode == status, remarks
        return output, remarks

    return run


def test_enrol_publishes_before_it_exits(run, players, tmp_path):
    output, remarks = run("enrol", players, "--name", "wider", "--format", "json")
    job = json.loads(output)
    assert 'Published model "wider"' in remarks
    card = json.loads(run("models", "show", "wider", "--format", "json")[0])
    assert card["version"] == job["result"]["version"]
    assert "Player 2" in [performer["name"] for performer in card["performers"]]
    assert list((tmp_path / "home" / "work").iterdir()) == []
    assert "already succeeded" in run("jobs", "cancel", job["id"], status=1)[1]


def test_detached_job_waits_and_a_bad_corpus_fails_it_clearly(run, tmp_path):
    (tmp_path / "empty").mkdir()
    output, _ = run("train", "empty", "--name", "mine", "--option", "seed=7", "--detach", "--format", "json")
    job = json.loads(output)
    assert (job["state"], job["request"]["options"]["seed"]) == ("queued", 7)
    _, remarks = run("jobs", "resume", job["id"], status=1)
    [row] = csv.DictReader(run("jobs", "--format", "csv")[0].splitlines())
    assert row["state"] == "failed"
    assert row["cause"] not in ("internal", "crashed")
    assert remarks.endswith(f"Error: {row['error']}\n")
    assert "Traceback" not in remarks


def test_missing_corpus_is_named_as_a_path_and_as_a_name(run):
    assert 'no file or folder "absent". No corpus' in run("train", "absent", "--name", "mine", status=1)[1]


def test_ctrl_c_cancels_the_job_and_ends_its_work(start, run, players):
    process = start("train", players, "--name", "mine", "--format", "json")
    work = until(lambda: running(process, "runner"))
    process.send_signal(signal.SIGINT)
    output, _ = process.communicate(timeout=10)
    assert (process.returncode, json.loads(output)["state"]) == (1, "cancelled")
    gone(work)
