"""Every player here is synthetic, but those of the Vienna 4x22 corpus."""

import csv
import json
import shutil
from dataclasses import replace
from pathlib import Path, PureWindowsPath

import numpy as np
import pytest
from click.testing import CliRunner

from pianoprint.continuo.corpus import read_takes
from pianoprint.continuo.corpus_listing import Listing, called
from pianoprint.continuo.griffs import griffs_of
from pianoprint.errors import InputError
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi
from pianoprint_services.cli.continuo_evaluate import evaluate
from tests.continuo.players import generate, write

VIENNA = Path(__file__).parents[3] / "shared/data/continuo/vienna4x22"
SMALL = generate(players=2, takes=2, notes=16)
LABELS = [(take.player, take.piece) for take in SMALL.takes]
FIRST = SMALL.takes[0]


@pytest.fixture
def folder(tmp_path):
    return write(SMALL, tmp_path / "corpus")


def read(path):
    return read_takes(path, limits=DEFAULT_LIMITS)


def labels(corpus):
    return [(take.player, take.piece) for take in corpus.takes]


def test_takes_are_aligned_to_the_griffs_that_were_played(folder):
    corpus = read(folder)
    assert (labels(corpus), corpus.problems) == (LABELS, [])
    assert [griffs_of(t.take) for t in corpus.takes] == [griffs_of(t.take) for t in SMALL.takes]


def test_a_zip_with_a_wrapping_folder_and_litter_is_the_same_corpus(folder, tmp_path):
    (folder / "Performances/player0/._player0_001_cembalo_1.mid").write_bytes(b"\0\5\26\7")
    (folder / "notes.csv").write_text("player,born\nplayer0,1990\n")
    corpus = read(Path(shutil.make_archive(tmp_path / "all", "zip", tmp_path, "corpus")))
    assert (corpus.sha256, corpus.problems) == (read(folder).sha256, [])


@pytest.mark.parametrize(
    ("take", "score", "player"),
    [
        ("Performances/8780/8780_001_cembalo_2.mid", "Score_1.MXL", "8780"),
        ("Performances/001/001_002_cembalo_1.mid", "2.xml", "001"),
        ("performances/Anna_B/anna_b_Chopin_op10_no3_Cembalo_01.MID", "chopin-op10-no3.mid", "Anna_B"),
        ("Performances/p1/p1_003_cembalo_1.mid", "003_Corelli_op5.musicxml", "p1"),
        ("Performances/p1/p1_Fenaroli_1-1_cembalo_3.mid", "Fenaroli_1-1.musicxml", "p1"),
        ("Performances/Anna/Romanesca take 2.mid", "romanesca.musicxml", "Anna"),
        ("anna_b_romanesca_cembalo_1.mid", "Romanesca.musicxml", "anna_b"),
        ("midi/Chopin_op38_p07.mid", "Chopin_op38.musicxml", "p07"),
    ],
)
def test_a_take_finds_its_player_and_its_score(tmp_path, take, score, player):
    for name in (take, f"Scores/{score}", "Scores/Score_010.musicxml", "Scores/Fenaroli_1-11.musicxml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    [listed] = Listing(tmp_path, limits=DEFAULT_LIMITS).takes()
    assert (listed.player, listed.score.path.name) == (player, score)


def test_a_score_may_be_midi(folder):
    bass = FIRST.take.bass
    rows = np.column_stack([bass.beat / 2, bass.beat / 2 + 0.5, bass.pitch, np.full(len(bass), 64)])
    (folder / "Scores/001.musicxml").unlink()
    (folder / "Scores/001.mid").write_bytes(write_midi(Performance.from_rows(rows)))
    corpus = read(folder)
    assert (labels(corpus), corpus.problems) == (LABELS, [])
    assert griffs_of(corpus.takes[0].take) == griffs_of(FIRST.take)


def test_two_scores_that_fit_alike_leave_doubt():
    assert called("1", ["Corelli_1", "Handel_1", "Handel_2"]) == ["Corelli_1", "Handel_1"]


@pytest.mark.parametrize("score", ["{}", "Scores/{}.musicxml"])
def test_a_csv_as_a_spreadsheet_saves_it(folder, score):
    rows = [
        f"{t.player.upper() if place % 2 else t.player};{score.format(t.piece)};{PureWindowsPath(t.file)}"
        for place, t in enumerate(SMALL.takes)
    ]
    lines = ["My class", "Performer;Score;File name", *rows, ";;", "player0;001;lost.mid"]
    (folder / "takes.csv").write_text("\r\n".join(lines), encoding="utf-8-sig")
    for path in (folder / "takes.csv", folder):
        corpus = read(path)
        assert labels(corpus) == LABELS
        assert [problem[:49] for problem in corpus.problems] == [
            'takes.csv, line 12: there is no file "lost.mid". '
        ]


def test_a_row_does_not_take_the_file_of_another_folder(tmp_path):
    for name in ("Bo/day2/x.mid", "1.xml"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "takes.csv").write_text(
        "player,score,file\nAnn,1.xml,Ann/day2/x.mid\nBo,1.xml,D:/Bo/day2/x.mid\n"
    )
    assert [take.player for take in Listing(tmp_path, limits=DEFAULT_LIMITS).takes()] == ["Bo"]


def test_a_moved_transposed_and_shortened_copy_counts_once(folder):
    copy = Performance.from_rows(FIRST.take.performance.rows()[:-10] + np.array([3, 3, -1, 0]))
    (folder / "Performances/player0/player0_001_cembalo_9.mid").write_bytes(write_midi(copy))
    corpus = read(folder)
    assert (labels(corpus), corpus.problems) == (LABELS, [])
    assert any("cembalo_9.mid: a copy of" in warning for warning in corpus.warnings)


def test_a_take_credited_to_two_players_is_used_for_neither(folder):
    shutil.copy(folder / FIRST.file, folder / "Performances/player1/player1_001_cembalo_9.mid")
    corpus = read(folder)
    assert labels(corpus) == LABELS[1:]
    assert "one performance" in corpus.problems[0]


def test_an_empty_folder_is_refused(tmp_path):
    with pytest.raises(InputError, match="found no takes"):
        read(tmp_path)


def test_bad_takes_are_reported_and_the_rest_are_evaluated(folder):
    (folder / "Performances/player0/player0_001_cembalo_7.mid").write_text("not MIDI")
    shutil.copy(folder / FIRST.file, folder / "Performances/player0/player0_077_cembalo_1.mid")
    run = CliRunner().invoke(evaluate, [str(folder), "--format", "json"])
    assert run.exit_code == 1
    assert [json.loads(line)["tested"] for line in run.stdout.splitlines()] == [8] * 6
    assert "player0_001_cembalo_7.mid: " in run.stderr
    assert 'no score is named after the piece "077"' in run.stderr


def test_griffs_by_player_at_a_note(tmp_path):
    folder = write(generate(players=2, takes=2, notes=16, loyalty=1), tmp_path)
    run = CliRunner().invoke(evaluate, [str(folder), "--piece", "2", "--note", "n9", "--format", "json"])
    rows = [json.loads(line) for line in run.stdout.splitlines()]
    assert [(row["piece"], row["griff"], row["player"], row["takes"]) for row in rows] == [
        ("002", "0_15_19_24|29", "player0", 2),
        ("002", "0_15_19_24|30", "player1", 2),
    ]


def test_names_stay_text_in_the_report_and_its_tables(tmp_path):
    one = replace(SMALL, takes=SMALL.takes[:4])
    write(one, tmp_path)
    names = {"player0": "<img src=x>$a^$", "player1": "=1+1"}
    rows = "".join(f"{names[take.player]},{take.piece},{take.file}\n" for take in one.takes)
    (tmp_path / "takes.csv").write_text("player,piece,file\n" + rows)
    run = CliRunner().invoke(evaluate, [str(tmp_path), "--out", str(tmp_path / "out"), "--segment", "2"])
    assert run.exit_code == 0, run.output
    page = (tmp_path / "out/report.html").read_text()
    assert "&lt;img src=x&gt;$a^$" in page
    assert "<img" not in page
    with (tmp_path / "out/continuo-griffs.csv").open() as table:
        assert {row["player"] for row in csv.DictReader(table)} == {"<img src=x>$a^$", "'=1+1"}
    assert len(json.loads((tmp_path / "out/findings.json").read_text())["results"]) == 6 * 4
    assert read(tmp_path).problems == []  # its own tables are not taken for lists of takes


@pytest.mark.skipif(not VIENNA.is_dir(), reason="../shared/data/continuo is absent")
def test_vienna_pianists_are_named_in_a_piece_left_out():
    run = CliRunner().invoke(evaluate, [str(VIENNA), "--realign", "--format", "json"])
    [touch] = [line for line in map(json.loads, run.stdout.splitlines()) if line["representation"] == "touch"]
    assert (run.exit_code, touch["test"], touch["tested"]) == (0, "piece-left-out", 64)
    assert touch["accuracy"] >= 0.7
