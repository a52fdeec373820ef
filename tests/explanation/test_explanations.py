import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from click.testing import CliRunner
from synthetic import play, write_corpus

import pianoprint
from benchmarks.explanation import deletions
from benchmarks.recordings import sample
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.model import COMPANIONS, PerformerModel
from pianoprint.explanation.explain import explain_recording
from pianoprint.explanation.mapping import lay_out, map_performers
from pianoprint.explanation.neutral import neutralised
from pianoprint.explanation.portrait import profile_of
from pianoprint.explanation.shapes import alike, ratios
from pianoprint.features.occurrences import key_of
from pianoprint.features.usage import Usage
from pianoprint.models.folder import write_model
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.scorers.rolls import RollScorer
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main

DOMAINS = ["melody", "harmony", "rhythm", "dynamics"]
MARKUP = "<b>AC/DC</b> & Co"  # Player 0


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    return tmp_path_factory.mktemp("home")


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    folder = write_corpus(tmp_path_factory.mktemp("corpus"), performers=4, recordings=5)
    rows = [
        (path.relative_to(folder), path.parent.name.replace("Player 0", MARKUP), path.stem.title())
        for path in sorted(folder.glob("*/*.mid"))
    ]
    with (folder / "list.csv").open("w", newline="") as file:
        csv.writer(file).writerows([("path", "performer", "title"), *rows])
    return folder


@pytest.fixture(scope="module")
def mine(make, corpus):
    return make("mine", "quick", corpus)


@pytest.fixture(scope="module")
def served(start_server, home, mine):
    return start_server(home=home).http


def explained(model, notes, **options):
    return explain_recording(Recording.of(notes), model, **options)


def interrupted():
    """Player 1, but for Player 2 from 40 to 60 s."""
    own, other = play(1, 99, seconds=100), play(2, 99, seconds=100)
    parts = (own.between(None, 40), other.between(40, 60), own.between(60, None))
    return Performance.from_rows(np.vstack([part.rows() for part in parts]))


def test_explanation_holds_the_attribution_and_repeats(mine):
    notes = play(1, 99)
    answer = explained(mine, notes, top=1)
    assert answer.attribution == attribute_recording(Recording.of(notes), mine, top=1)
    assert answer == explained(mine, notes, top=1)
    assert (answer.performer, answer.rank, answer.contrast.first) == ("Player 1", 1, "Player 1")
    assert list(answer.domains) == DOMAINS
    assert {(said.source, said.rank) for said in answer.domains.values()} == {("companion", 1)}
    assert "not from the model that answered" in answer.caveats[0]


def test_another_players_chorus_weighs_against_and_for_that_player(mine):
    for passage in (
        explained(mine, interrupted()).passages_against[0],
        explained(mine, interrupted(), performer="player 2").passages_for[0],
        explained(mine, interrupted()).contrast.passages_for_second[0],
    ):
        assert 39 < passage.start < 46
        assert 54 < passage.end < 61


@pytest.mark.parametrize("kind", ["bag-of-features", "multi-input"])
def test_other_kinds_of_model_are_explained(make, corpus, kind):
    model = make(kind, kind, corpus, **({"network": "habits"} if kind == "multi-input" else {}))
    answer = explained(model, interrupted(), performer="Player 1")
    assert 39 < answer.passages_against[0].start < answer.passages_against[0].end < 61
    assert answer.domains["melody"].source == ("model" if kind == "multi-input" else "companion")
    assert answer.domains["melody"].effect > 0
    assert map_performers(model).basis == "usage"


def test_a_model_on_rolls_is_explained_in_whole_clips(mine):
    def network(notes):
        heard = Performance.from_rows(notes[0])
        return 10 * mine.scorer.score(mine.scorer.listen(heard, np.array([0, len(heard)])))[0]

    model = PerformerModel("rolls", mine.folder)
    model.scorer = RollScorer(network)
    [against] = explained(model, interrupted(), performer="Player 1").passages_against
    assert (against.start, against.end) == pytest.approx((30, 60), abs=0.2)


def test_named_shapes_are_in_the_notes_at_the_times_given(mine):
    notes = play(1, 99)
    answer = explained(mine, notes)
    assert answer.patterns
    assert answer.voicings
    for shape in (*answer.patterns, *answer.voicings):
        assert shape.ratio > 1
        for place in shape.occurrences:
            assert set(place.pitches) <= set(notes.between(place.start - 0.001, place.end).pitch.tolist())


@pytest.mark.parametrize(
    ("changed", "moved"),
    [
        (lambda notes: replace(notes, velocity=notes.velocity[::-1]), ["dynamics"]),
        (lambda notes: replace(notes, offset=(notes.onset + notes.offset) / 2), ["rhythm"]),
        (lambda notes: replace(notes, pitch=notes.pitch + 1), ["melody", "harmony"]),
    ],
)
def test_a_change_moves_only_its_own_domains(mine, changed, moved):
    before, after = (
        mine.companions.logits(mine.companions.count(notes)) for notes in (play(1, 99), changed(play(1, 99)))
    )
    assert [domain for domain, a, b in zip(DOMAINS, before, after, strict=True) if (a != b).any()] == moved


def test_flat_velocity_is_not_heard(mine):
    said = explained(mine, neutralised(play(1, 99), "dynamics")).domains["dynamics"]
    assert (said.heard, said.ranking, said.rank, said.effect) == (False, [], None, None)


@pytest.mark.parametrize("count", [1, 2, 5, 30])
def test_a_file_too_short_to_judge_is_still_answered(mine, count):
    answer = explained(mine, play(1, 99)[:count])
    assert answer.summary.startswith("Nobody is named.")
    assert "too little music" in answer.caveats[0]
    json.dumps(answer.model_dump(), allow_nan=False)


def test_a_shortlist_changes_none_of_the_evidence(mine):
    listed = explained(mine, play(1, 99), candidates=["Player 2"])
    open_ = explained(mine, play(1, 99), performer="Player 2")
    assert (listed.performer, listed.contrast.first, listed.contrast.second) == (
        "Player 2",
        "Player 1",
        "Player 2",
    )
    assert "; Player 1 is first, but is not a candidate." in listed.summary
    assert {said.ranking[0].performer for said in listed.domains.values()} == {"Player 1"}
    differing = {"attribution", "summary", "contrast"}
    assert listed.model_dump(exclude=differing) == open_.model_dump(exclude=differing)


def test_someone_off_the_shortlist_is_explained(mine):
    answer = explained(mine, play(1, 99), candidates=["Player 2", "Player 3"], performer="Player 1")
    assert (answer.rank, answer.attribution.performer) == (1, None)
    assert answer.summary.startswith("Player 1 is first of 4")
    assert "but is not a candidate" in answer.summary


def test_enrolled_performers_are_explained_and_the_others_stay(make, mine, tmp_path):
    model = make("more", "enrol", write_corpus(tmp_path, performers=2, recordings=3, seed=1), base="mine")
    counts = mine.companions.count(play(1, 99))
    np.testing.assert_allclose(model.companions.logits(counts)[:, :4], mine.companions.logits(counts))
    for player in (1, 100, 101):
        answer = explained(model, play(player, 99), performer=f"Player {player}")
        assert answer.domains["melody"].rank == 1
        assert answer.domains["harmony"].rank <= 2
        assert answer.patterns
    assert profile_of(model, "Player 100").domains["harmony"].recordings == 3


def test_a_model_without_companions_says_so(mine, tmp_path):
    files = {name: mine.folder.read(name) for name in mine.folder.manifest.checksums if name != COMPANIONS}
    bare = PerformerModel("bare", write_model(tmp_path / "bare", mine.folder.manifest, files))
    said = explained(bare, play(1, 99)).domains["melody"]
    assert (said.source, said.ranking) == ("none", [])


def test_repeats_in_one_recording_are_no_trademark():
    keys, totals = np.array([key_of((0, 1, 2)), key_of((0, 2, 4))]), np.array([10_000, 10_000])
    counts, recordings = np.array([[40, 40], [4, 4]]), np.array([[1, 20], [4, 4]])
    usage = Usage(keys, counts, recordings, totals, totals, np.array([30, 30]))
    one_tune, a_habit = ratios(usage, np.arange(2), 0, np.array([1]))
    assert one_tune < 1.5
    assert 5 < a_habit < 10


def test_near_repeats_are_recognised():
    assert alike(key_of((0, -1, -2)), key_of((5, 2, 1, 0)))
    assert alike(key_of((0, 2, 4, 5, 7)), key_of((0, 2, 3, 5, 9)))
    assert alike(key_of((0, 3, 7), voicing=True), key_of((0, 4, 7, 11), voicing=True))
    assert not alike(key_of((0, 2, 4)), key_of((0, -2, -4)))


def test_the_map_keeps_groups_together():
    group = np.arange(30) % 3
    vectors = np.eye(20)[group] + np.random.default_rng(0).normal(0, 0.1, (30, 20))
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    points = lay_out(vectors @ vectors.T)
    apart = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(30)
    assert (group[apart.argmin(axis=1)] == group).all()
    assert np.ptp(lay_out(np.eye(2)), axis=0).max() == pytest.approx(1)


def test_deleting_the_named_passages_costs_far_more_than_random_ones(reference, tmp_path):
    model, chance = Registry(tmp_path).load("default"), np.random.default_rng(0)
    tried = [deletions(read_recording(path.read_bytes()), model, chance) for path in sample(6)]
    assert sum(each.named > each.random for each in tried) >= 5
    assert sum(each.named for each in tried) > 2 * abs(sum(each.random for each in tried))


def test_the_default_model_has_companions(tmp_path):
    answer = explained(Registry(tmp_path).load("default"), play(1, 99))
    assert [said.source for said in answer.domains.values()] == ["companion"] * 4


def test_http_explains_and_caches(served, mine):
    midi, query = write_midi(play(0, 99)), {"model": "mine", "performer": "Player 3"}
    first, second = (served.post("/v1/explanations", params=query, content=midi) for _ in range(2))
    assert [reply.headers["X-Cache"] for reply in (first, second)] == ["miss", "hit"]
    assert first.json()["performer"] == "Player 3"
    assert served.post("/v1/explanations?model=mine", content=midi).json()["performer"] == MARKUP
    refused = served.post("/v1/explanations?model=mine&performer=Nobody", content=midi)
    assert (refused.status_code, refused.json()["cause"]) == (422, "unknown-performer")


def test_http_profile_and_examples(served, home, corpus):
    everyone = served.get("/v1/models/mine/performers").json()["performers"]
    assert [(each["recordings"], len(each["nearest"])) for each in everyone] == [(5, 3)] * 4
    profile = served.get("/v1/models/mine/performers/profile", params={"performer": MARKUP}).json()
    assert profile["performer"]["name"] == MARKUP
    assert profile["domains"]["harmony"]["accuracy"] == 1

    def examples(key):
        return served.get("/v1/models/mine/performers/examples", params={"performer": MARKUP, "key": key})

    shape = profile["typical_voicings"][0]
    assert examples(shape["key"]).json()["corpus"] is None
    Corpora(home, Settings()).add("kept", corpus)
    found = examples(shape["key"]).json()["examples"]
    assert len(found) == 4
    for example in found:
        assert example["title"].startswith("Take ")
        struck = sorted(
            pitch for onset, _, pitch, _ in example["notes"] if -0.001 < onset - example["start"] < 0.1
        )
        assert [pitch - struck[0] for pitch in struck] == shape["intervals"]
    assert [examples(key).status_code for key in (-1, 7, 10**30)] == [404] * 3
    assert not list(home.glob("corpora/pins/*"))


def test_command_line_and_python_agree(mine, home, tmp_path, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(home))
    (path := tmp_path / "take.mid").write_bytes(write_midi(play(1, 99)))

    def run(*more):
        return CliRunner().invoke(main, ["explain", str(path), "--model", "mine", "--start", "0:10", *more])

    answer = pianoprint.explain(path, model="mine", start=10)
    assert min(passage.start for passage in answer.passages_for) >= 10
    assert json.loads(run("--format", "json").stdout) == {"file": str(path), **answer.model_dump(mode="json")}
    assert answer.domains["melody"].sentence in run().stdout
    assert next(csv.DictReader(io.StringIO(run("--format", "csv").stdout)))["sentence"] == answer.summary
    path.unlink()
    assert "No such file" in run().stderr


def test_a_domain_that_cannot_judge_a_performer_takes_no_side(reference, home):
    with (reference / "data/recordings.csv").open(encoding="utf-8") as file:
        monk = next(
            row["path"]
            for row in csv.DictReader(file)
            if (row["performer"], row["split"], row["context"]) == ("Thelonious Monk", "validation", "solo")
        )
    ask = ["explain", str(reference / "data" / monk), "--candidate", "Bill Evans", "--format", "json"]
    answer = json.loads(CliRunner().invoke(main, ask, env={"PIANOPRINT_HOME": str(home)}).stdout)
    assert "too little of Bill Evans's dynamics" in answer["domains"]["dynamics"]["sentence"]
    assert "harmony" in answer["contrast"]["sentence"].lower()
    assert "dynamics" not in answer["contrast"]["sentence"].lower()
