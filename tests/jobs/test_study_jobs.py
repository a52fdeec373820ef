import pytest
from watching import running, until, upload

ASKED = {"corpus": "players", "iterations": 20, "parts": ["importance", "contexts", "Patterns", "components"]}


@pytest.fixture(scope="module")
def busy(start_server, players):
    server = start_server()
    upload(server, players)
    return server


@pytest.mark.parametrize(
    ("change", "status", "says"),
    [
        ({"corpus": "absent"}, 404, "No corpus"),
        ({"parts": ["pca"]}, 422, "The parts are classifiers"),
        ({"iterations": 0}, 422, "iterations"),
        ({"roll_model": "resent"}, 404, 'No model "resent"'),
    ],
)
def test_bad_study_is_refused(busy, change, status, says):
    response = busy.http.post("/v1/studies", json=ASKED | change)
    assert (response.status_code, says in response.json()["detail"]) == (status, True)


def test_study_outlives_a_crash_is_served_safely_and_can_be_deleted(busy):
    http = busy.http
    job, waiting = (http.post("/v1/studies", json=ASKED).raise_for_status().json()["id"] for _ in range(2))
    assert http.get(f"/v1/studies/{waiting}/report").status_code == 409
    http.delete(f"/v1/jobs/{waiting}").raise_for_status()
    assert "cancelled" in http.get(f"/v1/studies/{waiting}").json()["detail"]

    until(lambda: list(busy.home.glob(f"work/{job}/*/work/importance.json")))
    running(busy.process, "runner")[0].kill()
    record = until(lambda: (now := http.get(f"/v1/jobs/{job}").json())["ended"] and now)
    assert (record["state"], record["attempt"]) == ("succeeded", 2)

    report = http.get(record["result"]["report"])
    assert "Melody against harmony" in report.text
    assert report.headers["content-security-policy"].startswith("default-src 'none'")
    parts = http.get(f"/v1/studies/{job}").json()["parts"]
    assert [bool(part["skipped"]) for part in parts] == [False, True, False, False]
    places = http.get(f"/v1/studies/{job}/tables/places.csv")
    assert places.headers["content-type"].startswith("text/csv")
    assert ",Player 0/take 0.mid," in places.text
    assert "It has: importance.csv" in http.get(f"/v1/studies/{job}/tables/study.json").json()["detail"]
    assert [http.delete(f"/v1/studies/{job}").status_code for _ in range(2)] == [204, 404]
    assert http.get(record["result"]["report"]).status_code == 404
