"""`bentoml serve` and `bentoml build` from the root, and what must still hold under them."""

import os
import runpy
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager
from io import BytesIO
from unittest.mock import patch
from zipfile import ZipFile

import psutil
import pytest
from conftest import ROOT, client
from playing import noodling

from deploy.local.processes import Component, environment, free_port
from pianoprint.archive.access.owner import read_owner_key
from pianoprint.settings import SERVICES

pytestmark = pytest.mark.slow

BENTOML = [sys.executable, "-m", "bentoml"]
TOKEN = "t" * 32
BLUES = (ROOT / "examples" / "blues.mid").read_bytes()


@pytest.fixture(scope="module", autouse=True)
def store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("bentoml")
    with patch.dict(os.environ, BENTOML_HOME=str(folder), BENTOML_DO_NOT_TRACK="true"):
        yield folder


@contextmanager
def serving(folder, *arguments, at=ROOT, **settings):
    """Started, but perhaps not yet ready."""
    port = free_port()
    command = [*BENTOML, "serve", *arguments, "--port", str(port), "--working-dir", at]
    running = Component(folder, command, {"home": folder / "home"} | settings, port)
    running.launch()
    try:
        yield running
    finally:
        family = (
            [] if running.process.poll() else psutil.Process(running.process.pid).children(recursive=True)
        )
        running.ask_to_stop()
        running.wait_until_stopped()
        _, left = psutil.wait_procs(family, 10)
        assert [process for process in left if process.status() != "zombie"] == []


def owner_of(running):
    running.wait_until_ready()
    return client(running.url, read_owner_key(running.settings["home"]))


def assert_only_our_routes(http):
    for path in ("/schema.json", "/docs.json", "/healthz", "/static_content/swagger-ui.css"):
        assert http.get(path).status_code == 404
    assert "googletagmanager" not in http.get("/").text
    metrics = http.get("/metrics").text
    assert "process_resident_memory_bytes" in metrics  # its own, not those of every server on the machine
    assert "schema.json" not in metrics
    assert "bentoml" not in metrics


def test_gateway_keeps_its_rules_with_no_inner_process(tmp_path, server):
    with serving(tmp_path) as running, owner_of(running) as http, client(running.url) as stranger:
        answers = [each.post("/v1/attributions", content=BLUES) for each in (stranger, server.http)]
        assert answers[0].json() == answers[1].raise_for_status().json()
        assert stranger.get("/v1/jobs").status_code == 401
        assert stranger.get("/v1/models", headers={"X-Forwarded-For": "127.0.0.1"}).status_code == 401
        assert http.get("/v1/jobs", headers={"Host": "archive.example"}).json()["cause"] == "host"
        assert_only_our_routes(http)

        supervisor = psutil.Process(running.process.pid)
        [_] = supervisor.children()
        sockets = [s for each in (supervisor, *supervisor.children(True)) for s in each.net_connections()]
        assert {end.ip for s in sockets for end in (s.laddr, s.raddr) if end} == {"127.0.0.1"}
    assert "Traceback" not in running.log.read_text()


def test_services_make_a_cluster(tmp_path, server):
    """Three run from the repository, and the models service from a Bento of its own."""
    subprocess.run([*BENTOML, "build", "--arg", "service=models"], cwd=ROOT, check=True, timeout=300)
    targets = {name: f"service:{name}" for name in SERVICES} | {"models": "pianoprint_models:latest"}
    with ExitStack() as stack:
        shared = {"home": tmp_path / "home", "service_token": TOKEN}
        services = {
            name: stack.enter_context(serving(tmp_path / name, target, **shared))
            for name, target in targets.items()
        }
        urls = {f"{name}_url": running.url for name, running in services.items()}
        gateway = stack.enter_context(serving(tmp_path / "gateway", serve_worker=False, **shared, **urls))
        for running in services.values():
            running.wait_until_ready()
            with client(running.url) as stranger:
                assert stranger.post("/work/notes", content=BLUES).status_code == 401
                assert_only_our_routes(stranger)
        http = stack.enter_context(owner_of(gateway))
        for route in ("attributions", "features"):
            answers = [each.post(f"/v1/{route}", content=BLUES) for each in (http, server.http)]
            assert answers[0].json() == answers[1].raise_for_status().json()
        assert http.get("/v1/charts/maps").status_code == 200


@pytest.mark.parametrize(("options", "settings"), [(["--host", "0.0.0.0"], {}), ([], {"host": "0.0.0.0"})])
def test_service_refuses_every_address_without_a_token(options, settings):
    command = [*BENTOML, "serve", "service:models", "--port", str(free_port()), *options]
    ended = subprocess.run(
        command, cwd=ROOT, env=environment(settings), capture_output=True, text=True, timeout=60
    )
    assert ended.returncode == 1
    assert "Set PIANOPRINT_SERVICE_TOKEN" in ended.stderr
    assert "Traceback" not in ended.stderr


def test_taken_port_is_named_before_anything_is_said_to_be_serving(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        command, variables = [*BENTOML, "serve", "--port", str(port)], environment({"home": tmp_path})
        ended = subprocess.run(command, cwd=ROOT, env=variables, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert f"Cannot listen on 127.0.0.1, port {port}" in ended.stderr
    assert "Serving on" not in ended.stderr
    assert "Traceback" not in ended.stderr


def test_loading_the_services_turns_off_reports_that_the_command_had_left_on():
    from bentoml._internal.utils.analytics.usage_stats import do_not_track

    with patch.dict(os.environ), patch.object(sys, "path", sys.path.copy()):
        del os.environ["BENTOML_DO_NOT_TRACK"]
        do_not_track.cache_clear()
        try:
            assert not do_not_track()
            runpy.run_path(str(ROOT / "service.py"))
            assert do_not_track()
        finally:
            do_not_track.cache_clear()


def test_built_bento_answers_and_runs_a_job_with_its_own_code(tmp_path, store, server):
    subprocess.run([*BENTOML, "build"], cwd=ROOT, check=True, timeout=300)
    [source] = store.glob("bentos/pianoprint/*/src")
    assert not {"tests", "deploy", "docs"} & {path.name for path in source.iterdir()}

    with serving(tmp_path, "pianoprint:latest", at=tmp_path) as running, owner_of(running) as http:
        answers = [each.post("/v1/attributions", content=BLUES) for each in (http, server.http)]
        assert answers[0].json() == answers[1].raise_for_status().json()

        with ZipFile(upload := BytesIO(), "w") as collection:
            collection.writestr("take.mid", noodling("bento"))
        batch = http.post("/v1/batches", content=upload.getvalue()).raise_for_status()
        deadline = time.monotonic() + 120
        while (job := http.get(f"/v1/jobs/{batch.json()['id']}").json())["state"] in ("queued", "running"):
            assert time.monotonic() < deadline
            time.sleep(0.2)
        assert job["state"] == "succeeded"
    # Python leaves its compiled files beside the modules that it ran.
    assert list(source.glob("services/pianoprint_services/__pycache__/gateway.*"))
    assert list(source.glob("workers/pianoprint_workers/tasks/__pycache__/*batch*"))
