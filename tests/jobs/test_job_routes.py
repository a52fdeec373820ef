"""Submitting over HTTP, with no worker to take the jobs."""

import json

import pytest
from jsonschema import Draft202012Validator
from watching import Watched, sample, upload

GOOD = {"corpus": "players", "name": "mine"}


@pytest.fixture(scope="module")
def idle(start_server, players):
    server = start_server(serve_worker=False)
    upload(server, players)
    return server


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (GOOD | {"corpus": "plyers"}, 404, "The corpora are: players"),
        (GOOD | {"corpus": "../players"}, 404, "No corpus"),
        (GOOD | {"name": "../mine"}, 422, "cannot name a model"),
        (GOOD | {"recipe": "slow"}, 422, "The recipes are: quick"),
        (GOOD | {"options": {"steps": 5}}, 422, 'cannot take option "steps"'),
        (GOOD | {"recipe": "network", "options": {"steps": -1}}, 422, "-1 was given"),
        (GOOD | {"recipe": "enrol", "options": {"base": "absent"}}, 404, 'No model "absent"'),
        (GOOD | {"queue": "tpu"}, 422, "'tpu'"),
        (GOOD | {"recipie": "quick"}, 422, 'field "recipie"'),
        ({"corpus": "players"}, 422, 'no field "name"'),
        ([], 422, "not a JSON object"),
        (b"corpus=players&name=mine", 422, "not a JSON object"),
        (b'{"corpus": "\\udcff", "name": "\xff"}', 422, "not a JSON object"),
        pytest.param(b" " * 100_000, 413, "over 65,536 bytes", id="large"),
    ],
)
def test_bad_submission_is_refused_and_leaves_nothing(idle, body, status, says):
    before = idle.http.get("/v1/jobs").json()
    response = idle.http.post(
        "/v1/training-jobs", content=body if isinstance(body, bytes) else json.dumps(body)
    )
    assert response.status_code == status
    assert says in response.json()["detail"]
    assert idle.http.get("/v1/jobs").json() == before


def test_job_sent_as_curl_does_waits_says_why_and_can_be_cancelled(idle):
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    response = idle.http.post("/v1/training-jobs", content=json.dumps(GOOD), headers=form)
    assert response.status_code == 202
    url = response.headers["location"]
    job = idle.http.get(url).json()
    assert (job["state"], job["progress"], job["request"]["recipe"]) == ("queued", 0, "quick")
    assert "No worker is running" in job["notice"]
    assert [job["id"]] == [found["id"] for found in idle.http.get("/v1/jobs?state=queued").json()["jobs"]]
    assert sample(idle, "pianoprint_queue_depth", queue="cpu") == 1
    assert sample(idle, "pianoprint_queue_oldest_seconds", queue="cpu") > 0

    assert idle.http.delete(url).json()["state"] == "cancelled"
    assert sample(idle, "pianoprint_queue_depth", queue="cpu") == 0
    assert sample(idle, "pianoprint_jobs_total", kind="training", outcome="cancelled") == 1
    log = idle.http.get(f"{url}/log")
    assert log.text.endswith(" Cancelled.\n")
    assert idle.http.get(f"{url}/log", params={"after": log.headers["x-last-line"]}).text == ""


def test_deleted_corpus_is_kept_until_its_job_ends(idle, players):
    job = Watched(idle, "mine")
    idle.http.delete("/v1/corpora/players").raise_for_status()
    assert len(list(idle.home.rglob("*.zip"))) == 1
    idle.http.delete(job.url).raise_for_status()
    assert list(idle.home.rglob("*.zip")) == []
    upload(idle, players)


def test_unknown_job_is_not_found(idle):
    for method, path in (("GET", "abc"), ("DELETE", "abc"), ("GET", "%00/log")):
        assert idle.http.request(method, f"/v1/jobs/{path}").json()["cause"] == "unknown-job"


def test_recipes_and_submissions_are_described(idle):
    recipes = {recipe["name"]: recipe for recipe in idle.http.get("/v1/recipes").json()["recipes"]}
    network = Draft202012Validator(recipes["network"]["options"])
    assert network.is_valid({"steps": 100})
    assert not network.is_valid({"stpes": 100})
    description = idle.http.get("/openapi.json").json()
    body = description["paths"]["/v1/training-jobs"]["post"]["requestBody"]["content"]["application/json"]
    submission = Draft202012Validator(body["schema"] | {"components": description["components"]})
    assert submission.is_valid(GOOD | {"options": {"seed": 1}})
    assert not submission.is_valid({"corpus": "players"})
