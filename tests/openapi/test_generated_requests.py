"""Schemathesis against a real server on PostgreSQL, which is stricter than SQLite about text and numbers."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

from prometheus_client.parser import text_string_to_metric_families

from deploy.local.processes import environment

HERE = Path(__file__).parent
MIDI = HERE.parent.parent / "examples" / "blues.mid"
REACHED = {
    ("POST", "/v1/attributions"),
    ("POST", "/v1/batches"),
    ("POST", "/v1/explanations"),
    ("GET", "/v1/batches/{id}/rows"),
    ("GET", "/v1/batches/{id}/results"),
    ("PUT", "/v1/batches/{id}/rows/{number}/decision"),
    ("GET", "/v1/corpora/{name}"),
    ("GET", "/v1/jobs/{id}/log"),
    ("GET", "/v1/models/{name}/performers"),
    ("GET", "/v1/studies/{id}/tables/{name}"),
    ("POST", "/v1/keys"),
    ("POST", "/v1/records"),
    ("POST", "/v1/session"),
}


def seed(server, players, folder):
    """Fill the server, with a worker that is then stopped so that no generated job runs."""
    http = server.http
    archive = Path(shutil.make_archive(folder / "players", "zip", players))
    model = http.get("/v1/models/default/export").raise_for_status().content
    performer = http.get("/v1/models/default").json()["performers"][0]["name"]
    seeded = {}
    for name in ("kept", "spare"):
        http.put(f"/v1/corpora/{name}", content=archive.read_bytes()).raise_for_status()
        http.put(f"/v1/models/{name}", content=model).raise_for_status()
        batch = http.post("/v1/batches", content=archive.read_bytes()).raise_for_status().json()["id"]
        key = http.post("/v1/keys", json={"name": name, "scopes": ["attribute"]}).raise_for_status().json()
        seeded[name] = {"corpora": name, "models": name, "batches": batch, "jobs": batch, "rows": 1}
        seeded[name] |= {"keys": key["id"], "performers": performer, "tables": "importance.csv"}
    asked = {"corpus": "kept", "iterations": 20, "parts": ["importance"]}
    study = seeded["kept"]["studies"] = http.post("/v1/studies", json=asked).raise_for_status().json()["id"]
    command = [sys.executable, "-m", "pianoprint_services.cli", "worker"]
    with subprocess.Popen(command, env=environment(server.settings)) as worker:
        deadline = time.monotonic() + 180
        try:
            while not http.get(f"/v1/jobs/{study}").json()["ended"]:
                assert time.monotonic() < deadline
                time.sleep(0.2)
        finally:
            worker.terminate()
    assert {job["state"] for job in http.get("/v1/jobs").json()["jobs"]} == {"succeeded"}
    files = {f"/v1/{route}": str(MIDI) for route in ("attributions", "explanations", "cleanups", "features")}
    return seeded | {"files": files | {"/v1/batches": str(archive)}, "key": server.key}


def answers(server):
    """How often each method, route and status has come up, by the server's own count."""
    return {
        (sample.labels["method"], sample.labels["route"], int(sample.labels["status"])): sample.value
        for family in text_string_to_metric_families(server.http.get("/metrics").text)
        for sample in family.samples
        if sample.name == "pianoprint_requests_total"
    }


def test_no_generated_request_gets_a_server_error(start_server, postgres, players, tmp_path):
    server = start_server(database_url=postgres.new_database(), serve_worker=False, rate_limit=10**6)
    seeded = seed(server, players, tmp_path)
    before = answers(server)

    options = ["--checks=not_a_server_error", "--phases=examples,coverage,fuzzing", "--seed=8"]
    options += ["--max-examples=15", "--generation-database=none", "--suppress-health-check=all"]
    options += ["--max-redirects=0", "--request-timeout=60", "--continue-on-failure", "--no-shrink"]
    options += ["--header", f"Authorization: Bearer {server.key}"]  # the owner's, which no request can revoke
    variables = {"SCHEMATHESIS_HOOKS": "real_ids", "PYTHONPATH": str(HERE), "SEEDED": json.dumps(seeded)}
    run = subprocess.run(
        [Path(sys.executable).with_name("schemathesis"), "run", f"{server.url}/openapi.json", *options],
        env=os.environ | variables | {"NO_PROXY": "*", "no_proxy": "*"},
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    print(run.stdout, run.stderr)
    made = {answer for answer, count in answers(server).items() if count > before.get(answer, 0)}
    assert [answer for answer in made if answer[2] >= 500] == []
    assert run.returncode == 0
    paths = server.http.get("/openapi.json").json()["paths"]
    operations = {(method.upper(), path) for path in paths for method in paths[path]}
    assert operations - {(method, route.replace(":path", "")) for method, route, _ in made} == set()
    assert REACHED - {(method, route) for method, route, status in made if status < 300} == set()
