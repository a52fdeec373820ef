"""A shortlist narrows the ranking, and makes no name look likelier than it is."""

from pathlib import Path

import pytest
from click.testing import CliRunner

import pianoprint
from pianoprint.attribution.answer import Attribution
from pianoprint_services.cli import main

EXAMPLE = Path(__file__).parents[2] / "examples/blues.mid"


@pytest.fixture(scope="module")
def everyone():
    return pianoprint.attribute(EXAMPLE, top=1000)


def test_the_fit_among_everyone_is_kept(everyone):
    last = everyone.ranking[-1]
    listed = pianoprint.attribute(EXAMPLE, candidates=[last.performer])
    assert all(each.overall == each.probability for each in (*everyone.ranking, *everyone.segments))
    assert (listed.ranking[0].probability, listed.ranking[0].overall) == (1, last.probability)
    assert all(segment.overall < 0.01 < segment.probability for segment in listed.segments)
    assert listed.performer is None


def test_a_player_who_fits_better_is_not_also_called_unknown(reference):
    path = min((reference / "data/pijama/midi_kong").glob("*/Thelonious Monk/*/*"))
    assert pianoprint.attribute(path, candidates=["Bill Evans"]).reasons == [
        "The player may be none of the candidates: Thelonious Monk, who is not one, fits better."
    ]


@pytest.mark.parametrize("command", ["attribute", "explain"])
def test_the_terminal_leads_with_the_fit_among_everyone(everyone, command):
    last = everyone.ranking[-1].performer
    printed = CliRunner().invoke(main, [command, str(EXAMPLE), "--candidate", last]).stdout
    assert f"among everyone of the shortlist {last} 0.000 1.000" in " ".join(printed.split())


def test_a_line_for_each_file_has_the_fit_among_everyone(everyone, tmp_path):
    for name in ("a.mid", "b.mid"):
        (tmp_path / name).write_bytes(EXAMPLE.read_bytes())
    command = ["attribute", str(tmp_path), "--candidate", everyone.ranking[-1].performer]
    assert CliRunner().invoke(main, command).stdout.count(" 0.000 ") == 2


def test_an_answer_stored_without_that_fit_does_not_invent_one(everyone):
    stored = everyone.model_dump() | {"ranking": [{"performer": "Bill Evans", "probability": 1}]}
    assert Attribution.model_validate(stored).ranking[0].overall is None
