"""The shipped chart model, and the form of a chart."""

from dataclasses import replace

import numpy as np
import pytest

from pianoprint.charts.chart import Bar, Chart, Key
from pianoprint.charts.form import form_of
from pianoprint.charts.model import ChartModel
from pianoprint.charts.readers import read_charts
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.models.folder import ModelFolder
from pianoprint.store.registry import SHIPPED

EIGHT = "| Ebmaj7 | Cm7 | Fm7 | Bb7 | Gm7 C7 | Fm7 Bb7 | Eb6 | Fm7 Bb7 |"
MINOR = "| Gm6 | Am7b5 D7b9 | Gm6 | Dm7b5 G7 | Cm7 | Am7b5 D7b9 | Gm6 | % |"
MODAL = "| Ebmaj7#11 | % | Gb7sus | % | Amaj7#5 | Bm11 | Dbmaj7/C | Em9 |"
BLUES = "| F7 | Bb7 | F7 | % | Bb7 | % | F7 | D7 | Gm7 | C7 | F7 | C7 |"
SYMMETRIC = "| C7 | Eb7 | Gb7 | A7 |"


def typed(text):
    [chart] = read_charts(text.encode(), source="tune.txt", limits=DEFAULT_LIMITS)
    return chart


def lettered(*names):
    return "\n".join(f"[{name}]\n{EIGHT}" for name in names)


@pytest.fixture(scope="module")
def model():
    return ChartModel("charts", ModelFolder.open(SHIPPED / "charts"))


def keys(model, said):
    return [model.classes["tonality"][at] for at in said.probabilities["tonality"].argmax(axis=1)]


def test_keys_are_told_from_the_chords_and_not_from_what_is_stated(model):
    charts = [replace(typed(text), key=Key(1, True)) for text in (EIGHT, MINOR, BLUES)]
    assert keys(model, model.predict(charts)) == ["Eb major", "G minor", "F major"]


def test_modal_harmony_is_dated_later_than_a_turnaround(model):
    older, newer = model.predict([typed(lettered("A", "A", "B", "A")), typed(MODAL * 2)]).year
    assert 1920 < older < 1955 < newer < 2000


@pytest.mark.parametrize("text", [EIGHT, MODAL, SYMMETRIC, "| N.C. | Co7 |"])
def test_transposing_changes_only_the_key(model, text):
    said = model.predict([typed(text).transposed(up) for up in range(12)])
    by_key = said.probabilities.pop("tonality")
    for values in (said.year, *said.probabilities.values(), *said.descriptors.values()):
        assert (values == values[0]).all()
    best = by_key.argmax(axis=1)
    assert best.tolist() == [best[0] // 12 * 12 + (best[0] + up) % 12 for up in range(12)]


def test_an_answer_depends_on_neither_the_batch_nor_what_the_chart_states(model):
    stated = replace(typed(MINOR), title="Solar", composer="Davis, Miles", year=1954, feel="Bossa Nova")
    alone, among = model.predict([typed(MINOR)]), model.predict([typed(MODAL * 9), stated])
    assert alone.year[0] == among.year[1]
    for head, chances in alone.probabilities.items():
        assert (chances[0] == among.probabilities[head][1]).all()


def test_tiny_silent_and_very_long_charts_get_answers(model):
    long = replace(typed(EIGHT), bars=typed(EIGHT).bars * 1250)
    said = model.predict([long, typed("| C |"), Chart("Rest", (Bar(((0.0, None),)),)), Chart("Empty", ())])
    assert keys(model, said)[:2] == ["Eb major", "C major"]
    assert ((said.year > 1890) & (said.year < 2010)).all()
    for chances in said.probabilities.values():
        assert chances.sum(axis=1) == pytest.approx(1)
    assert {head: d.shape for head, d in said.descriptors.items() if np.isfinite(d).all()} == dict.fromkeys(
        ("composer", "year", "form", "tonality", "genre"), (4, 64)
    )


def test_composers_of_seven_charts_are_ranked_as_irb_spells_them(model):
    assert {"Monk, Thelonious", "van Heusen, Jimmy", "Henderson, Joe"} <= set(model.classes["composer"])


@pytest.mark.parametrize(
    ("text", "form"),
    [
        (lettered("A", "A2", "B", "A"), "AABA"),
        (lettered("Intro", "A", "B", "A", "C", "Coda"), "ABAC"),
        (lettered(*"AABAAABA"), "AABA"),
        (lettered(*"ABAB"), "ABAB"),
        (lettered(*"AACA"), "AABA"),
        (BLUES, "blues"),
        (f"[A]\n{BLUES}\n[A]\n{BLUES}", "blues"),
        ("| C | D | E | F |" * 3, None),
        (EIGHT * 4, None),
    ],
)
def test_form(text, form):
    assert form_of(typed(text)) == form
