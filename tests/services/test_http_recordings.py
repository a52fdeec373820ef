"""The routes that take a recording, through a real server."""

import hashlib
import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from playing import midi_of, noodling, refusal
from symusic import Score

ROUTES = ("/v1/attributions", "/v1/cleanups", "/v1/features")
REFUSED = {
    "audio-wav.mid": "no sound",  # it is a WAV header and nothing more
    "division-zero.mid": "division",
    "drums-only.mid": "drum",
    "empty-file.mid": "empty",
    "no-notes.mid": "no notes",
    "web-page.mid": "web page",
}


def attribute(server, midi, **query):
    return server.http.post("/v1/attributions", content=midi, params=query)


def test_attribution_describes_its_input_and_model(server):
    midi = noodling("whole")
    answer = attribute(server, midi, top=3).json()
    assert answer["input"]["sha256"] == hashlib.sha256(midi).hexdigest()
    assert answer["input"]["notes"] == 600
    assert answer["input"]["seconds"] == pytest.approx(119.95, abs=0.06)
    probabilities = [row["probability"] for row in answer["ranking"]]
    assert len(probabilities) == 3
    assert probabilities == sorted(probabilities, reverse=True)
    [listed] = [
        model for model in server.http.get("/v1/models").json()["models"] if model["name"] == "default"
    ]
    assert answer["model"] == {"name": "default", "version": listed["version"]}


def test_a_few_notes_are_too_short_to_judge(server):
    answer = attribute(server, noodling("short", notes=8)).json()
    assert (answer["performer"], answer["confidence"]) == (None, "none")
    assert "short" in " ".join(answer["reasons"]).lower()
    assert answer["ranking"]


def test_candidates_narrow_the_ranking(server):
    answer = attribute(server, noodling("shortlist"), candidate=["evans, bill", "OSCAR PETERSON"]).json()
    assert {row["performer"] for row in answer["ranking"]} == {"Bill Evans", "Oscar Peterson"}


@pytest.mark.parametrize(("query", "notes"), [({"start": 20, "end": 60}, 200), ({"end": 9999}, 600)])
def test_start_and_end_choose_the_notes(server, query, notes):
    assert attribute(server, noodling("span"), **query).json()["input"]["notes"] == notes


@pytest.mark.parametrize(
    ("query", "status", "words"),
    [
        ({"candidates": "Bill Evans"}, 422, 'Did you mean "candidate"?'),
        ({"candidate": "Bil Evans"}, 422, "Bill Evans"),
        ({"top": 0}, 422, '"top" cannot be "0"'),
        ({"start": "soon"}, 422, '"start" cannot be "soon"'),
        ({"end": "nan"}, 422, '"end" cannot be "nan"'),
        ({"start": 60, "end": 30}, 422, "30"),
        ({"start": 5000}, 422, "5000"),
        ({"model": "absent"}, 404, "absent"),
        ({"model": "../default"}, 404, "../default"),
        ({"model": "a\0" * 300}, 404, "model"),
    ],
)
def test_bad_options_are_named(server, query, status, words):
    assert words in refusal(attribute(server, noodling("options"), **query), status)["detail"]


def test_every_way_of_sending_a_file_gives_one_answer(server):
    midi = noodling("ways")
    types = ("application/x-www-form-urlencoded", "application/json", "audio/midi", "multipart/form-data")
    ways = [{"content": midi, "headers": {"Content-Type": kind}} for kind in types]
    ways += [{"files": {"file": (name, midi)}} for name in ("solo.mid", None)]
    ways += [{"content": iter([midi[:7], midi[7:]])}]
    expected = attribute(server, midi).raise_for_status().json()
    for way in ways:
        assert server.http.post("/v1/attributions", **way).json() == expected


FORM = {"Content-Type": "multipart/form-data; boundary=b"}


@pytest.mark.parametrize(
    ("request_", "words"),
    [
        ({"files": {"midi": b"MThd"}}, 'a field "midi"'),
        ({"files": {"file": b"MThd"}, "data": {"top": "3"}}, 'a field "top"'),
        ({"files": [("file", b"MThd"), ("file", b"MThd")]}, "more than one file"),
        ({"headers": FORM, "content": b"--b\r\nnot a header\r\n\r\n"}, "cannot be read"),
        ({"headers": FORM, "content": b""}, 'no field "file"'),
        ({"headers": FORM, "content": b"--b\r\nContent-Disposition: form-data; name=file\r\n\r\nMT"}, "ends"),
    ],
)
def test_bad_forms_are_named(server, request_, words):
    assert words in refusal(server.http.post("/v1/attributions", **request_), 400)["detail"]


def test_cleanup_merges_a_false_retrigger_in_json_and_in_midi(server):
    midi = midi_of([(0, 500, 60, 80), (505, 1000, 60, 80), (1000, 1500, 64, 70)])
    cleaned = server.http.post("/v1/cleanups", content=midi).json()
    assert cleaned["notes"] == [[0.0, 1.0, 60, 80], [1.0, 1.5, 64, 70]]
    assert sum(cleaned["changes"].values()) == 1

    response = server.http.post("/v1/cleanups", content=midi, headers={"Accept": "audio/midi"})
    assert response.headers["content-type"] == "audio/midi"
    notes = Score.from_midi(response.content, "second").tracks[0].notes
    np.testing.assert_allclose(
        [(n.start, n.end, n.pitch, n.velocity) for n in notes], cleaned["notes"], atol=2e-3
    )


def test_a_file_too_large_to_wait_in_memory_is_read_whole(server):
    midi = noodling("long", notes=45_000)
    assert len(midi) > 300_000
    cleaned = server.http.post("/v1/cleanups", files={"file": midi}).json()
    assert cleaned["input"]["sha256"] == hashlib.sha256(midi).hexdigest()
    np.testing.assert_allclose([note[0] for note in cleaned["notes"]], 0.2 * np.arange(45_000), atol=1e-3)


def test_every_form_of_one_performance_gives_its_notes(server, reference):
    def by_pitch(rows):
        return np.array(sorted(rows, key=lambda row: (row[2], row[0])))

    written = json.loads((reference / "midi" / "notes.json").read_text())
    expected = by_pitch(server.http.post("/v1/cleanups", content=midi_of(written)).json()["notes"])
    assert len(expected) > 0.9 * len(written)
    nearest = attribute(server, midi_of(written)).json()["ranking"][0]["performer"]
    paths = sorted((reference / "midi" / "same").glob("*.mid"))
    assert paths
    for path in paths:
        notes = server.http.post("/v1/cleanups", content=path.read_bytes()).json()["notes"]
        np.testing.assert_allclose(by_pitch(notes), expected, rtol=0, atol=0.002, err_msg=path.name)
        assert attribute(server, path.read_bytes()).json()["ranking"][0]["performer"] == nearest, path.name


@pytest.mark.parametrize("route", ROUTES)
def test_every_unusable_file_is_refused_with_its_cause(server, reference, route):
    folder = reference / "midi" / "refused"
    assert {path.name for path in folder.iterdir()} == set(REFUSED)
    for name, words in REFUSED.items():
        response = server.http.post(route, content=(folder / name).read_bytes())
        assert words in refusal(response, 422)["detail"].lower(), name


@pytest.mark.parametrize("route", ROUTES)
def test_public_files_are_answered_unless_they_hold_no_piano(server, reference, route):
    paths = (reference / "midi" / "public").glob("*.mid")
    statuses = {path.name: server.http.post(route, content=path.read_bytes()).status_code for path in paths}
    refused = {name: status for name, status in statuses.items() if status != 200}
    assert refused == {"all-gm-percussion.mid": 422, "empty.mid": 422}


def test_32_clients_at_once_each_get_their_own_answer(server):
    files = [noodling(f"client {number}") for number in range(32)]
    with ThreadPoolExecutor(32) as clients:
        together = list(clients.map(lambda midi: attribute(server, midi).json(), files))
    # An end past the last note changes only the cache key.
    assert together == [attribute(server, midi, end=9999).json() for midi in files]
