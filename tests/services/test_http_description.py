"""What the server says about itself: OpenAPI, the docs page, models and metrics."""

import os
import shutil
import subprocess

import pytest
from jsonschema import Draft202012Validator
from playing import metric, noodling, refusal


@pytest.mark.parametrize(
    ("method", "route", "body", "status"),
    [
        ("post", "/v1/attributions", noodling("described"), 200),
        ("post", "/v1/cleanups", noodling("described"), 200),
        ("post", "/v1/features", noodling("described"), 200),
        ("post", "/v1/features", b"words", 422),
        ("get", "/v1/models", None, 200),
        ("get", "/v1/models/{name}", None, 200),
    ],
    ids=lambda value: "body" if isinstance(value, bytes) else None,
)
def test_answers_match_the_openapi_description(server, method, route, body, status):
    description = server.http.get("/openapi.json").json()
    operation = description["paths"][route][method]
    response = server.http.request(method, route.format(name="default"), content=body)
    assert response.status_code == status
    schema = operation["responses"][str(status)]["content"][response.headers["content-type"]]["schema"]
    assert "$ref" in schema
    Draft202012Validator(schema | {"components": description["components"]}).validate(response.json())
    assert ("requestBody" in operation) == (body is not None)


def test_every_described_error_is_a_problem(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    responses = [item for path in paths.values() for op in path.values() for item in op["responses"].items()]
    kinds = {kind for status, response in responses if status >= "400" for kind in response["content"]}
    assert kinds == {"application/problem+json"}


@pytest.mark.parametrize("path", ["/absent", "/a%0Ab", "/docs/absent.js", "/docs.json", "/v1/models/absent"])
def test_unknown_paths_are_problems(server, path):
    assert refusal(server.http.get(path), 404)["detail"]


def test_wrong_method_names_the_right_one(server):
    response = server.http.get("/v1/attributions")
    assert "Use POST" in refusal(response, 405)["detail"]
    assert response.headers["allow"] == "POST"


def test_unknown_parameter_is_refused_where_none_is_taken(server):
    assert '"kind"' in refusal(server.http.get("/v1/models?kind=chart"), 422)["detail"]


def test_docs_page_draws_the_routes_from_this_server_alone(server, tmp_path):
    assert "default-src 'self'" in server.http.get("/docs").headers["content-security-policy"]
    if not shutil.which("chromium"):
        pytest.skip("chromium is not installed")
    flags = ["--headless", "--disable-gpu", "--no-first-run", "--disable-background-networking"]
    flags += ["--disable-component-update", "--disable-sync", "--disable-quic", f"--user-data-dir={tmp_path}"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--enable-logging=stderr"]
    flags += ["--no-sandbox"] if os.geteuid() == 0 else []
    page = subprocess.run(
        ["chromium", *flags, "--virtual-time-budget=10000", "--dump-dom", f"{server.url}/docs"],
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert 'data-path="/v1/attributions"' in page.stdout
    assert "Content Security Policy" not in page.stderr


def test_metrics_count_what_happened(server):
    expected = [
        (2, "pianoprint_requests_total", {"route": "/v1/attributions", "method": "POST", "status": "200"}),
        (1, "pianoprint_requests_total", {"route": "/v1/models/{name}", "status": "404"}),
        (1, "pianoprint_requests_total", {"route": "other", "status": "404"}),
        (2, "pianoprint_request_seconds_count", {"route": "/v1/attributions"}),
        (1, "pianoprint_stage_seconds_count", {"stage": "cleanup"}),
        (1, "pianoprint_stage_seconds_count", {"stage": "attribution"}),
        (1, "pianoprint_cache_lookups_total", {"result": "hit"}),
        (1, "pianoprint_cache_lookups_total", {"result": "miss"}),
        (2, "pianoprint_attributions_total", {"confidence": "none"}),
        (1, "pianoprint_refusals_total", {"cause": "route"}),
    ]
    before = [metric(server, name, **labels) for _, name, labels in expected]
    for _ in range(2):
        server.http.post("/v1/attributions", content=noodling("counted", notes=8))
    server.http.get("/v1/models/unheard-of")
    server.http.get("/unheard-of")
    for (rise, name, labels), earlier in zip(expected, before, strict=True):
        assert metric(server, name, **labels) - earlier == rise, (name, labels)
    assert "unheard-of" not in server.http.get("/metrics").text
