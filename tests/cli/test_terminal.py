"""Users' text stays text in a terminal, and exact in a pipe."""

import os
import pty
import subprocess
import sys
from contextlib import suppress

import pytest
from click.testing import CliRunner
from synthetic import play

from pianoprint.performance.writing import write_midi
from pianoprint_services.cli import main

CELL = "Ann\x1b]0;title\x07\x9b2J Lee"


def in_terminal(*arguments):
    screen, line = pty.openpty()
    with subprocess.Popen(
        [sys.executable, "-m", "pianoprint_services.cli", *arguments], stdout=line, stderr=line
    ):
        os.close(line)
        shown = b""
        with suppress(OSError):  # how Linux says that the other end has closed
            while more := os.read(screen, 4096):
                shown += more
    os.close(screen)
    return shown.decode()


@pytest.fixture
def batch(tmp_path, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(tmp_path / "home"))
    (folder := tmp_path / "tapes").mkdir()
    (folder / "a.mid").write_bytes(write_midi(play(0, 0, seconds=20)))
    (folder / "list.csv").write_text(f"file,pianist\na.mid,{CELL}\n", encoding="utf-8")
    return CliRunner().invoke(main, ["batches", "run", str(folder), "--format", "json"]).stdout.split('"')[3]


def test_a_cell_is_spelled_out_in_a_terminal_and_exact_in_a_pipe(batch):
    assert CELL in CliRunner().invoke(main, ["batches", "export", batch]).stdout
    for arguments in (["export", batch], ["show", batch, CELL]):
        shown = in_terminal("batches", *arguments)
        assert r"Ann\x1b]0;title\x07\x9b2J Lee" in shown
        assert not set(shown) & set("\x1b\x07\x9b")
