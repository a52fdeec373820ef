"""One cluster with two gateways, beside the single process."""

import io
import json
import shutil
import stat
import time
from contextlib import ExitStack
from zipfile import ZipFile

import httpx
import psutil
import psycopg
import pytest
import redis
from conftest import client
from synthetic import play

from deploy.local.cluster import Cluster
from deploy.local.processes import postgres_programs
from pianoprint.errors import InputError
from pianoprint.performance.writing import write_midi
from pianoprint.settings import SERVICES

pytestmark = pytest.mark.slow

ROUTES = ("/v1/attributions", "/v1/explanations", "/v1/cleanups", "/v1/features")
MIDI = write_midi(play(7, 0))
PERFORMERS = "/v1/models/default/performers"


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    if not (postgres_programs() and shutil.which("redis-server")):
        pytest.skip("PostgreSQL or redis-server is not installed")
    with Cluster(tmp_path_factory.mktemp("cluster"), gateways=2) as running:
        yield running


@pytest.fixture(scope="module")
def gateways(cluster):
    with ExitStack() as stack:
        yield [stack.enter_context(client(url, cluster.key)) for url in cluster.urls]


def until(look):
    deadline = time.monotonic() + 60
    while not (found := look()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def logged(cluster, name, request_id):
    def lines():
        whole = cluster.components[name].log.read_text().split("\n")[:-1]  # the last may be half written
        return [line for line in map(json.loads, whole) if line.get("request_id") == request_id]

    return until(lines)


def seen(response):
    return response.status_code, response.headers["content-type"], response.content


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize(
    ("body", "query", "status"),
    [
        (MIDI, "", 200),
        (MIDI, "start=10.5&end=40", 200),
        (MIDI, "end=0.5", 200),
        (MIDI[:-900], "", 200),
        (MIDI, "start=5000", 422),
        (MIDI, "begin=1", 422),
        (b"", "", 422),
        (b"<!doctype html>", "", 422),
    ],
    ids=["whole", "span", "few-notes", "cut-off", "late-start", "parameter", "empty", "web-page"],
)
def test_recordings_get_the_bytes_that_one_process_gives(server, gateways, route, body, query, status):
    expected = seen(server.http.post(f"{route}?{query}", content=body))
    assert expected[0] == status
    assert seen(gateways[0].post(f"{route}?{query}", content=body)) == expected


@pytest.mark.parametrize(
    ("target", "accept", "status"),
    [
        ("/v1/cleanups", "audio/midi", 200),
        ("/v1/attributions?candidate=evans,+bill&candidate=Hank+Jones&top=1", "*/*", 200),
        ("/v1/attributions?model=bag-of-features", "*/*", 200),
        ("/v1/attributions?candidate=Bil+Évans", "*/*", 422),
        ("/v1/attributions?model=absent", "*/*", 404),
        ("/v1/explanations?performer=Hank+Jones", "*/*", 200),
        ("/v1/explanations?performer=Nobody", "*/*", 422),
        ("/v1/explanations?model=absent", "*/*", 404),
    ],
)
def test_options_get_the_bytes_that_one_process_gives(server, gateways, target, accept, status):
    one, many = (
        http.post(target, content=MIDI, headers={"Accept": accept}) for http in (server.http, gateways[1])
    )
    assert one.status_code == status
    assert seen(many) == seen(one)


@pytest.mark.parametrize("target", ["/v1/models", PERFORMERS, f"{PERFORMERS}/profile?performer=Hank+Jones"])
def test_models_are_described_as_one_process_does(server, gateways, target):
    assert seen(gateways[0].get(target)) == seen(server.http.get(target).raise_for_status())


@pytest.mark.parametrize(
    ("target", "body", "status"),
    [
        ("/v1/charts/analyses", b"| Dm7 G7 | Cmaj7 | % | A7b9 |", 200),
        ("/v1/charts/analyses", MIDI, 422),
        ("/v1/charts/analyses?model=absent", b"| C | G7 |", 404),
        ("/v1/charts/maps", None, 200),
        ("/v1/charts/maps?model=default", None, 422),
        ("/v1/attributions?model=charts", MIDI, 422),
    ],
    ids=["chart", "not-a-chart", "no-model", "maps", "maps-of-performers", "attribution-by-charts"],
)
def test_charts_get_the_bytes_that_one_process_gives(server, gateways, target, body, status):
    one, many = (
        http.request("POST" if body else "GET", target, content=body) for http in (server.http, gateways[0])
    )
    assert one.status_code == status
    assert seen(many) == seen(one)


def test_gateways_share_one_cache(gateways):
    midi = write_midi(play(7, 1))
    first, second = (gateway.post("/v1/attributions", content=midi) for gateway in gateways)
    assert (first.headers["x-cache"], second.headers["x-cache"]) == ("miss", "hit")
    assert first.content == second.content


def test_gateways_share_one_job_list_and_the_request_id_reaches_the_worker(cluster, gateways):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("take.mid", MIDI)
    headers = {"X-Request-Id": "tapes-1962", "Idempotency-Key": "tapes"}
    job, again = (
        gateway.post("/v1/batches", content=packed.getvalue(), headers=headers).json()["id"]
        for gateway in gateways
    )
    assert again == job
    until(lambda: gateways[1].get(f"/v1/jobs/{job}").json()["state"] == "succeeded")
    for gateway in gateways:
        assert [listed["id"] for listed in gateway.get("/v1/jobs").json()["jobs"]] == [job]
    assert logged(cluster, "gateway-1", "tapes-1962")[0]["status"] == 202
    assert {line["job"] for line in logged(cluster, "worker-cpu", "tapes-1962")} == {job}


@pytest.mark.parametrize(
    ("service", "route"),
    [("cleanup", "/v1/cleanups"), ("features", "/v1/features"), ("models", "/v1/attributions")],
)
def test_a_service_logs_the_request_id_and_works_for_no_one_but_a_gateway(cluster, gateways, service, route):
    midi, headers = write_midi(play(8, SERVICES.index(service))), {"X-Request-Id": f"to-{service}"}
    response = gateways[1].post(route, content=midi, headers=headers).raise_for_status()
    assert response.headers["x-request-id"] == f"to-{service}"
    assert logged(cluster, "gateway-2", f"to-{service}")[0]["route"] == route
    [call] = logged(cluster, service, f"to-{service}")
    assert call["status"] == 200

    with client(cluster.components[service].url) as http:
        for credentials in ({}, {"Authorization": "Bearer not-the-token"}):
            assert http.post(call["route"], content=midi, headers=credentials).status_code in (401, 403)


def test_other_users_of_the_machine_are_kept_out_of_the_stores(cluster):
    with pytest.raises(redis.AuthenticationError), redis.Redis("127.0.0.1", cluster.redis.port) as store:
        store.ping()
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(host="127.0.0.1", port=cluster.postgres.port, user="pianoprint", dbname="postgres")
    assert stat.S_IMODE(cluster.folder.stat().st_mode) == 0o700
    secrets = [httpx.URL(store.url).password for store in (cluster.redis, cluster.postgres)]
    secrets.append(cluster.gateways[0].settings["service_token"])
    for component in cluster.components.values():
        public = " ".join(psutil.Process(component.process.pid).cmdline())
        assert not any(secret in public or secret in component.log.read_text() for secret in secrets)


def test_everything_listens_on_loopback_only(cluster):
    for component in cluster.components.values():
        sockets = psutil.Process(component.process.pid).net_connections()
        assert {tuple(each.laddr) for each in sockets if each.status == "LISTEN"} == {
            ("127.0.0.1", component.port)
        }


def test_a_folder_holds_one_cluster_at_a_time(cluster):
    with pytest.raises(InputError, match="already running"), Cluster(cluster.folder):
        pass
    assert all(component.running for component in cluster.components.values())
