"""Request ids, the log, the bounds on what waits, and a submission cut short by a crash."""

import io
import json
import socket
import subprocess
import sys
import threading
from contextlib import closing
from zipfile import ZipFile

import httpx
import pytest
from alembic import command, config
from click.testing import CliRunner
from conftest import ROOT, SERVE
from sqlalchemy import create_engine
from watching import until

from deploy.local.processes import Component, environment, free_port
from pianoprint.archive.database.connection import MIGRATIONS, Database
from pianoprint.archive.jobs.records import Records
from pianoprint.settings import Settings
from pianoprint_services.cli import main
from pianoprint_workers.queue.probes import Watchdog

MIDI = (ROOT / "examples" / "blues.mid").read_bytes()
with ZipFile(packed := io.BytesIO(), "w") as archive:
    archive.writestr("private-name.mid", MIDI)
ZIP = packed.getvalue()
DIE_AFTER_ADDING = """
import os
from pianoprint.archive.jobs.records import Records
add = Records.add
Records.add = lambda *given, **named: (add(*given, **named), os._exit(9))
"""


@pytest.fixture(scope="module")
def gateway(start_server):
    return start_server(serve_worker=False, max_queued_jobs=2, max_requests=8, job_lease_seconds=2)


@pytest.fixture(autouse=True)
def empty_queue(gateway):
    for job in gateway.http.get("/v1/jobs?state=queued").json()["jobs"]:
        gateway.http.delete(f"/v1/jobs/{job['id']}").raise_for_status()


def lines(process, **fields):
    found = map(json.loads, process.log.read_text().splitlines())
    return [line for line in found if fields.items() <= line.items()]


def begin_upload(server, line):
    """A request whose body never comes."""
    connection = socket.create_connection(("127.0.0.1", server.port), timeout=20)
    fields = "Host: localhost\r\nContent-Length: 9999\r\nExpect: 100-continue\r\n"
    fields += f"Authorization: Bearer {server.key}\r\n"
    connection.sendall(f"{line} HTTP/1.1\r\n{fields}\r\n".encode())
    return connection


def test_request_gets_one_line_without_the_users_words(gateway):
    asked = {"params": {"candidate": "Secret Name"}, "headers": {"X-Request-Id": "mine-1"}}
    assert gateway.http.post("/v1/attributions", content=MIDI, **asked).headers["x-request-id"] == "mine-1"
    gateway.http.get("/livez", headers={"X-Request-Id": "probe"})
    [line] = until(lambda: lines(gateway, request_id="mine-1"))
    assert (line["method"], line["route"], line["status"]) == ("POST", "/v1/attributions", 422)
    assert "Secret" not in gateway.log.read_text()
    assert lines(gateway, request_id="probe") == []


@pytest.mark.parametrize("offered", ["", "two words", 'a"b', "x" * 65, "-option"])
def test_odd_request_id_is_replaced(gateway, offered):
    given = gateway.http.get("/nowhere", headers={"X-Request-Id": offered}).headers["x-request-id"]
    assert len(bytes.fromhex(given)) == 16


def test_request_id_follows_a_job_into_its_worker_and_runner(gateway, tmp_path):
    job = gateway.http.post("/v1/batches", content=ZIP, headers={"X-Request-Id": "tapes"}).json()
    assert job["request_id"] == "tapes"
    start, port = [sys.executable, "-m", "pianoprint_services.cli", "worker"], free_port()
    with Component(tmp_path, start, {"home": gateway.home, "worker_port": port}, port) as worker:
        assert httpx.get(f"{worker.url}/livez", trust_env=False).text == "ok\n"
        until(lambda: gateway.http.get(f"/v1/jobs/{job['id']}").json()["state"] == "succeeded")
        second = subprocess.run(start, env=environment(worker.settings), capture_output=True, text=True)
        assert (second.returncode, "PIANOPRINT_WORKER_PORT" in second.stderr) == (1, True)
        worker.stop()
    assert worker.process.returncode == 0
    said = [line["message"] for line in lines(worker, request_id="tapes", job=job["id"], service="worker")]
    assert said[:2] == [f"Job {job['id']}: attempt 1 starts.", "Catalogue: none."]
    assert "Z Catalogue: none.\n" in gateway.http.get(f"/v1/jobs/{job['id']}/log").text


def test_full_queue_refuses_before_the_body_but_still_replays(gateway):
    def submit(label):
        return gateway.http.post("/v1/batches", content=ZIP, headers={"Idempotency-Key": label})

    first, second, third = map(submit, "abc")
    assert [first.status_code, second.status_code, third.status_code] == [202, 202, 429]
    assert (third.json()["cause"], third.headers["retry-after"]) == ("queue-full", "30")
    for route in ("batches", "training-jobs", "studies"):
        with begin_upload(gateway, f"POST /v1/{route}") as unsent:
            assert unsent.recv(12) == b"HTTP/1.1 429"
    assert submit("a").json() == first.json()
    gateway.http.delete(second.headers["location"])
    assert submit("c").status_code == 202


def test_zips_in_hand_are_bounded(gateway):
    def put():
        return gateway.http.put("/v1/corpora/other", content=b"no zip")

    with begin_upload(gateway, "PUT /v1/corpora/slow") as slow:
        assert slow.recv(12) == b"HTTP/1.1 100"
        refusal = put()
        assert (refusal.status_code, refusal.headers["retry-after"]) == (503, "5")
        assert gateway.http.post("/v1/cleanups", content=MIDI).status_code == 200
    until(lambda: put().status_code == 422, 10)


def test_gateway_that_dies_just_after_adding_the_job_leaves_no_second(gateway, tmp_path):
    port, label = free_port(), {"Idempotency-Key": "once"}
    label["Authorization"] = f"Bearer {gateway.key}"
    start = [sys.executable, "-c", DIE_AFTER_ADDING + SERVE]
    with Component(tmp_path, start, gateway.settings | {"port": port}, port) as doomed:
        with pytest.raises(httpx.TransportError):
            httpx.post(f"{doomed.url}/v1/batches", content=ZIP, headers=label, timeout=60, trust_env=False)
        assert doomed.process.wait(10) == 9
    repeat = gateway.http.post("/v1/batches", content=ZIP, headers=label)
    assert (repeat.status_code, repeat.headers["idempotent-replayed"]) == (202, "true")
    [job] = gateway.http.get("/v1/jobs?state=queued").json()["jobs"]
    assert (repeat.json()["id"], repeat.headers["location"]) == (job["id"], f"/v1/jobs/{job['id']}")
    assert gateway.http.post("/v1/batches", content=ZIP + b"!", headers=label).status_code == 422


def test_migrate_keeps_old_jobs_and_their_trigger(tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path}/jobs.sqlite")
    with engine.begin() as connection:
        options = config.Config(attributes={"connection": connection})
        options.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(options, "0004")
        connection.exec_driver_sql("INSERT INTO webhooks VALUES ('hook', 'unused', 'secret', 0)")
        connection.exec_driver_sql(
            "INSERT INTO jobs (id, kind, request, inputs, queue, route, state, progress, stage, curves, "
            "attempt,"
            " crashes, cancel_requested, sealed, tidied, created, lease_until)"
            " VALUES ('ab', 'study', '{}', '{}', 'cpu', 'cpu', 'queued', 0, '', '{}', 0, 0, 0, 0, 0, 1, 1)"
        )
    engine.dispose()
    result = CliRunner().invoke(main, ["migrate"], env={"PIANOPRINT_HOME": str(tmp_path)})
    assert (result.exit_code, "up to date" in result.output) == (0, True)
    with closing(Database(Settings(home=tmp_path))) as database:
        assert Records(database).cancel("ab").request_id is None
        with database.transaction() as (connection, _):
            assert connection.exec_driver_sql("SELECT job FROM webhook_deliveries").all() == [("ab",)]


def test_late_loop_is_stuck_only_while_the_database_answers(tmp_path, postgres):
    watchdog, stopping = (
        Watchdog(Settings(home=tmp_path, database_url=postgres.new_database()), 0.3),
        threading.Event(),
    )
    (watch := threading.Thread(target=watchdog.watch, args=[stopping])).start()
    try:
        watchdog.beat("maintenance")
        assert until(watchdog.stuck, 20) == "stuck: maintenance"
        postgres.kill()
        until(lambda: not watchdog.stuck(), 20)
    finally:
        stopping.set()
        watch.join()
        postgres.start()
