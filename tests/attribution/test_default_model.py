"""The shipped model on real and generated recordings, and on music that it must not trust."""

from dataclasses import replace

import numpy as np
import pytest
import symusic
from synthetic import play

import pianoprint
from benchmarks.trust import tape
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.errors import InputError
from pianoprint.evaluation.run import evaluate
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.store.registry import Registry
from pianoprint_workers.shipped.cards import Reference


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Registry(tmp_path_factory.mktemp("home")).load("default")


@pytest.fixture(scope="module")
def data(reference):
    return Reference(reference / "data")


@pytest.fixture(scope="module")
def solos(data):
    """A long validation solo by each of three well-represented pianists."""
    by_length = sorted(data.validation, key=lambda pair: len(pair[0]))
    longest = {entry.performer: (notes, entry) for notes, entry in by_length if entry.context == "solo"}
    return {name: longest[name] for name in ("Art Tatum", "Brad Mehldau", "Abdullah Ibrahim")}


@pytest.fixture(scope="module", params=["generated", "real"])
def files(request):
    """Three MIDI files. The generated ones get no name, but one pianist leads each ranking clearly."""
    if request.param == "generated":
        return [write_midi(play(player, 0, seconds=90)) for player in (1, 2, 3)]
    return [entry.path.read_bytes() for _, entry in request.getfixturevalue("solos").values()]


def verdict(result):
    return result.performer, result.ranking[0].performer


def answer(model, notes, **options):
    return attribute_recording(Recording.of(notes), model, **options)


def later(notes, seconds):
    return replace(notes, onset=notes.onset + seconds, offset=notes.offset + seconds)


@pytest.mark.slow
def test_validation_accuracy_is_what_the_card_says(data, model):
    card = {figure.name: figure.value for figure in model.folder.manifest.card.figures}
    everyone = evaluate(data.folder / "recordings.csv", split="validation")
    twenty = evaluate(data.folder / "recordings.csv", split="validation", candidates=data.twenty)
    assert (everyone.recordings, twenty.recordings) == (328, 143)
    assert everyone.accuracy == pytest.approx(card["Accuracy, the corpus's held-out recordings"], abs=0.01)
    assert twenty.accuracy == pytest.approx(card["Accuracy, the paper's twenty, validation"], abs=0.01)
    assert everyone.accuracy >= 0.88
    assert twenty.accuracy >= 0.92
    assert everyone.by_confidence["high"].precision >= 0.99


@pytest.mark.parametrize(
    "change",
    [
        lambda notes: later(notes, 3600.037),
        lambda notes: replace(notes, velocity=notes.velocity + 1 - notes.velocity.min()),
        lambda notes: replace(notes, velocity=np.rint(0.7 * notes.velocity).astype(int)),
    ],
    ids=["leading silence", "softer by a constant", "softer by a factor"],
)
def test_answer_ignores(model, files, change):
    for file in files:
        notes = read_recording(file).struck
        before, after = answer(model, notes), answer(model, change(notes))
        assert (verdict(after), after.confidence) == (verdict(before), before.confidence)
        assert after.ranking[0].probability == pytest.approx(before.ranking[0].probability, abs=0.01)


@pytest.mark.parametrize("ticks", [96, 220, 960])
def test_answer_ignores_tick_resolution(files, ticks):
    for file in files:
        before = pianoprint.attribute(file)
        after = pianoprint.attribute(symusic.Score.from_midi(file).resample(ticks, min_dur=1).dumps_midi())
        assert verdict(after) == verdict(before)
        assert after.certainty == pytest.approx(before.certainty, abs=0.15)  # coarser ticks do move the notes


def test_shortlist_without_the_player_gives_no_name(model, solos):
    result = answer(model, solos["Art Tatum"][0], candidates=["evans, bill", "KEITH JARRETT"])
    assert {ranked.performer for ranked in result.ranking} == {"Bill Evans", "Keith Jarrett"}
    assert sum(ranked.probability for ranked in result.ranking) == pytest.approx(1, abs=1e-4)
    assert (result.performer, result.confidence) == (None, "none")
    assert "none of the candidates: Art Tatum" in result.reasons[0]


def test_unknown_candidate_gets_a_suggestion(model):
    with pytest.raises(InputError, match='Did you mean "Bill Evans"'):
        answer(model, play(0, 0), candidates=["Bil Evans"])


def test_tape_of_two_pianists_is_mixed_and_shows_the_change(model, solos):
    first, second = solos["Art Tatum"][0], solos["Brad Mehldau"][0]
    result = answer(model, tape([first, second]))
    assert (result.mixed, result.performer, result.confidence) == (True, None, "none")
    assert result.reasons[0].startswith("Mixed")
    change = 2 + first.seconds
    assert {s.performer for s in result.segments if s.end < change - 15} == {"Art Tatum"}
    assert {s.performer for s in result.segments if s.start > change + 15} == {"Brad Mehldau"}


def test_long_tape_of_one_pianist_is_not_mixed(model, data):
    long = tape([notes for notes, entry in data.validation if entry.performer == "Art Tatum"])
    result = answer(model, long)
    assert long.seconds > 600
    assert (result.mixed, result.performer) == (False, "Art Tatum")


@pytest.mark.parametrize("notes", [1, 15, 39])
def test_a_few_notes_get_no_name_but_still_a_ranking(model, files, notes):
    result = answer(model, read_recording(files[0]).struck[:notes])
    assert (result.performer, result.confidence, len(result.ranking)) == (None, "none", 5)
    assert result.reasons[0].startswith("Too short")


def test_classical_playing_is_never_trusted(model, reference):
    takes = sorted((reference / "data/continuo/vienna4x22/midi").glob("*.mid"))
    levels = [attribute_recording(read_recording(take.read_bytes()), model).confidence for take in takes]
    assert len(levels) == 64
    assert "high" not in levels


def test_sequenced_scores_are_never_trusted(model, reference):
    scores = sorted((reference / "data/continuo/parsimento/realizations").rglob("*.mid"))
    assert scores
    for score in scores:
        notes = read_recording(score.read_bytes()).struck
        assert answer(model, tape([notes] * 8)).confidence != "high"


@pytest.mark.parametrize("seed", range(12))
def test_scales_and_random_notes_are_never_trusted(model, seed):
    chance = np.random.default_rng(seed)
    count, gap = int(chance.choice([200, 1500])), chance.choice([0.08, 0.125, 0.2, 0.3])
    up = [48 + 12 * octave + step for octave in range(3) for step in (0, 2, 4, 5, 7, 9, 11)]
    onset = gap * np.arange(count) + (seed % 2) * chance.normal(0, 0.008, count)
    velocity = np.rint(70 + (seed % 2) * chance.normal(0, 8, count))
    scale = np.column_stack((onset, onset + 0.9 * gap, np.resize(up + up[::-1][1:-1], count), velocity))
    onset = np.cumsum(chance.exponential(gap, count))
    pitch, velocity = chance.integers(30, 100, count), chance.integers(30, 110, count)
    noise = np.column_stack((onset, onset + chance.uniform(0.05, 0.6, count), pitch, velocity))
    for rows in (scale, noise):
        assert answer(model, Performance.from_rows(rows)).confidence in ("low", "none")
