"""Continuo through the command line, the library, the queue and HTTP, on the synthetic example."""

import io
import json
import random
import shutil
from pathlib import Path
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

import pianoprint
from examples.make_continuo import score, take
from pianoprint.errors import InputError
from pianoprint.families.detection import family_at
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run

EXAMPLES = Path(__file__).parents[2] / "examples"
SCORE, TAKE = EXAMPLES / "continuo.musicxml", EXAMPLES / "continuo.mid"
FILES = {"score": SCORE.read_bytes(), "performance": TAKE.read_bytes()}
OTHER = Performance.from_rows([(n / 2, n / 2 + 0.4, 40 + n * 6 % 12 + n // 2, 64) for n in range(20)])
HABITS = {"Ada": {"spread": 0.004}, "Ben": {"spread": 0.03}, "Cy": {"spread": 0.004, "held": 0.5}}


def write_takes(folder, *, shuffled=False):
    (folder / "Scores").mkdir()
    shutil.copy(SCORE, folder / "Scores/cadence.musicxml")
    names = list(HABITS) * 8
    labels = random.Random(0).sample(names, len(names)) if shuffled else names
    for seed, (name, label) in enumerate(zip(names, labels, strict=True)):
        (own := folder / "Performances" / label).mkdir(parents=True, exist_ok=True)
        (own / f"{label}_cadence_cembalo_{seed}.mid").write_bytes(write_midi(take(seed, **HABITS[name])))
    return folder


def command(*words):
    return CliRunner().invoke(main, list(map(str, words)))


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    return write_takes(tmp_path_factory.mktemp("takes"))


@pytest.fixture(scope="module")
def trained(takes, tmp_path_factory):
    """The folder of a model that a job made."""
    place = tmp_path_factory.mktemp("trained")
    words = ["train", str(takes), "--name", "class", "--recipe", "continuo"]
    result = CliRunner().invoke(main, words, env={"PIANOPRINT_HOME": str(place)})
    assert result.exit_code == 0, result.output
    return Registry(place).folder("class").path


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("PIANOPRINT_HOME", str(folder := tmp_path_factory.mktemp("home")))
    return folder


def test_the_example_is_what_its_script_makes():
    assert FILES == {"score": score().encode(), "performance": write_midi(take())}  # noqa: SIM300


def test_align_prints_a_line_for_each_bass_note(server):
    lines = list(
        map(json.loads, command("continuo", "align", SCORE, TAKE, "--format", "json").stdout.splitlines())
    )
    assert len(lines) == 17
    # E4 G4 C5 over C3; then G4 C5 D5 over G3, resolving to B4.
    assert (
        lines[0].items() >= {"score_note": "b1n1", "onset": 0.5, "pitch": 48, "griff": "0_16_19_24"}.items()
    )
    assert lines[11]["griff"] == "0_12_17_19|16"
    assert server.http.post("/v1/continuo/alignments", files=FILES).json()["bass"] == lines


def test_the_cache_tells_windows_apart_but_not_the_order_of_the_parts(server):
    first = server.http.post("/v1/continuo/alignments?window=0.001", files=FILES)
    again = server.http.post("/v1/continuo/alignments?window=0.001", files=dict(reversed(FILES.items())))
    assert (first.headers["x-cache"], again.headers["x-cache"]) == ("miss", "hit")
    assert first.json()["bass"][0]["griff"] == "0|16|19|24"
    assert first.content == pianoprint.align_continuo(SCORE, TAKE, window=0.001).model_dump_json().encode()


@pytest.mark.parametrize(
    ("files", "status", "words"),
    [
        (FILES | {"score": b"<html>"}, 422, "The score"),
        (FILES | {"performance": b"nonsense"}, 422, "The performance"),
        (FILES | {"performance": write_midi(OTHER)}, 422, "another piece"),
        (FILES | {"score": bytes(2**25 + 1)}, 413, "The score is too large"),
        ({"score": FILES["score"]}, 400, 'no field "performance"'),
        (FILES | {"file": b"x"}, 400, 'has a field "file"'),
        (None, 400, "multipart/form-data"),
    ],
    ids=["score", "take", "other-piece", "large", "one-part", "third-part", "no-form"],
)
def test_a_refusal_names_the_file_at_fault(server, files, status, words):
    answer = server.http.post("/v1/continuo/alignments", files=files)
    assert (answer.status_code, words in answer.json()["detail"]) == (status, True), answer.text


def test_a_model_names_a_new_take_alike_everywhere(server, trained, home):
    for place in (home, server.home):
        Registry(place).publish("class", trained)
    try:
        for name, habits in HABITS.items():
            files = FILES | {"performance": write_midi(take(99, **habits))}
            answer = server.http.post("/v1/continuo/attributions?model=class", files=files)
            assert (answer.json()["performer"], answer.json()["piece"]) == (name, "cadence")
            assert answer.json() == pianoprint.attribute_continuo(*files.values(), model="class").model_dump()
        assert (
            server.http.post("/v1/attributions?model=class", content=FILES["performance"]).status_code == 422
        )
        assert server.http.post("/v1/continuo/attributions?model=default", files=FILES).status_code == 422
    finally:
        server.http.delete("/v1/models/class")
    result = command(
        "continuo", "attribute", SCORE, "absent.mid", TAKE, "--model", "class", "--format", "json"
    )
    bad, good = map(json.loads, result.stdout.splitlines())
    assert (result.exit_code, good["performer"]) == (1, "Ada")
    assert bad["error"].startswith("The performance absent.mid: there is no such file")


def test_a_model_of_one_piece_gives_no_name_in_another(trained, home):
    Registry(home).publish("class", trained)
    line = [48, 55, 52, 45, 50, 43, 47, 48, 53, 41, 43, 48]
    bass = [(beat / 2, beat / 2 + 0.45, pitch, 64) for beat, pitch in enumerate(line)]
    chords = [(on, off, pitch + 19, loud) for on, off, pitch, loud in bass]
    files = (write_midi(Performance.from_rows(rows)) for rows in (bass, bass + chords))
    answer = pianoprint.attribute_continuo(*files, model="class")
    assert (answer.performer, answer.piece) == (None, None)
    assert "standardise touch" in answer.warnings[-1]


def test_a_take_with_much_more_than_its_score_gets_no_name(trained, home):
    Registry(home).publish("class", trained)
    rows = take(99, **HABITS["Ben"]).rows()
    more = [(rows[:, 1].max() + n / 2, rows[:, 1].max() + n / 2 + 0.4, 37 + n % 3 * 5, 64) for n in range(12)]
    alone, longer = (
        pianoprint.attribute_continuo(SCORE, write_midi(Performance.from_rows(notes)), model="class")
        for notes in (rows, [*rows, *more])
    )
    assert (alone.performer, longer.performer) == ("Ben", None)
    assert "not in the score" in longer.reasons[-1]


def test_a_model_of_shuffled_labels_gives_no_name(tmp_path, home):
    (work := tmp_path / "work").mkdir()
    run = Run(write_takes(tmp_path, shuffled=True), work, Settings(home=home))
    Registry(home).publish("noise", find_recipe("continuo").make(run, {}))
    answer = pianoprint.attribute_continuo(SCORE, write_midi(take(99)), model="noise")
    assert (answer.performer, answer.confidence) == (None, "none")
    assert answer.ranking[0].probability < 0.6


def test_takes_are_stored_as_continuo_and_still_serve_as_recordings(takes, home, tmp_path):
    corpora = Corpora(home, DEFAULT_LIMITS)
    rows = [f"{file.parent.name},{file},{takes}/Scores/cadence.musicxml" for file in takes.rglob("*.mid")]
    (table := tmp_path / "takes.csv").write_text("\n".join(["player,file,score", *rows]))
    stored = [
        corpora.add("folder", takes),
        corpora.add("zip", Path(shutil.make_archive(tmp_path / "takes", "zip", takes))),
        corpora.add("table", table, family="continuo"),
    ]
    assert {(one.family, one.recordings, one.sha256) for one in stored} == {
        ("continuo", 24, stored[0].sha256)
    }
    corpora.check_family("zip", "performers", "")
    with pytest.raises(InputError, match="continuo takes"):
        corpora.check_family("zip", "charts", "")


@pytest.mark.parametrize("xml", [b"<record/>", SCORE.read_bytes()], ids=["no-score", "other-music"])
def test_pianists_stay_pianists_beside_stray_xml(players, tmp_path, xml):
    shutil.copytree(players, folder := tmp_path / "pianists")
    shutil.copy(SCORE, folder)
    assert family_at(folder, limits=DEFAULT_LIMITS) == "performers"
    with ZipFile(data := io.BytesIO(), "w") as archive:  # named like takes, but the XML is not their score
        archive.writestr("tune.xml", xml)
        for number, file in enumerate(sorted(players.rglob("*.mid"))):
            archive.write(file, f"{'AB'[number % 2]}/{'AB'[number % 2]}_tune_take_{number}.mid")
    data.seek(0)
    assert Corpora(tmp_path, DEFAULT_LIMITS).put("named", data).family == "performers"
