"""Keys, scopes, sessions and rates, on two real servers that share PostgreSQL and Redis."""

import asyncio
import json
import re
import shutil
import socket
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import httpx
import psutil
import pytest
from click.testing import CliRunner
from conftest import ROOT, Redis
from sqlalchemy import select, update

from pianoprint.archive.access import schema
from pianoprint.archive.access.key import KeyRequest
from pianoprint.archive.access.keys import Keys
from pianoprint.archive.access.submissions import Answer, Submission
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs.records import Records, new_id
from pianoprint.errors import InputError
from pianoprint.settings import Settings, read_settings
from pianoprint_services.api import scopes
from pianoprint_services.cli import main
from pianoprint_services.runtime.key_cache import KeyCache

ADMIN = "an-admin-key-that-comes-from-a-secret"
MIDI = (ROOT / "examples" / "blues.mid").read_bytes()


@pytest.fixture(scope="module")
def redis(tmp_path_factory):
    if not shutil.which("redis-server"):
        pytest.skip("redis-server is not installed")
    with Redis(tmp_path_factory.mktemp("redis")) as running:
        yield running


@pytest.fixture(scope="module")
def shared(postgres, redis, tmp_path_factory):
    home, url = tmp_path_factory.mktemp("home"), postgres.new_database()
    return {"home": home, "database_url": url, "redis_url": redis.url, "job_lease_seconds": 2}


@pytest.fixture(scope="module")
def database(shared):
    with closing(Database(Settings(**shared))) as database:
        yield database


@pytest.fixture(scope="module")
def pair(start_server, shared, database):
    """The first has the operator's key. The second knows only the stored ones."""
    Keys(database).add(KeyRequest(name="first"))
    plain = shared | {"serve_worker": False}
    with ThreadPoolExecutor(2) as threads:
        return list(
            threads.map(lambda more: start_server(**plain, **more), [{"admin_key": ADMIN + "\n"}, {}])
        )


@pytest.fixture
def new_key(database):
    def new_key(*scopes, **more):
        return Keys(database).add(KeyRequest(name=uuid.uuid4().hex, scopes=scopes, **more))

    return new_key


def bearer(key, **more):
    return {"Authorization": f"Bearer {getattr(key, 'key', key)}", **more}


def becomes(status, ask):
    deadline = time.monotonic() + 20
    while (response := ask()).status_code != status and time.monotonic() < deadline:
        time.sleep(0.05)
    assert response.status_code == status, response.text


def operations(server):
    paths = server.http.get("/openapi.json").json()["paths"]
    return {(method.upper(), path): one for path, some in paths.items() for method, one in some.items()}


def test_every_route_is_in_the_table_and_all_but_a_few_ask_for_a_key(pair):
    http, described = pair[1].http, operations(pair[1])
    assert [route for route in described if scopes.listed(*route) is None] == []
    answers = {(method, path): http.request(method, re.sub("{.*?}", "1", path)) for method, path in described}
    keyless = {route for route, answer in answers.items() if answer.status_code != 401}
    assert keyless == {
        ("GET", "/livez"),
        ("GET", "/readyz"),
        ("POST", "/v1/session"),
        ("DELETE", "/v1/session"),
    }
    for route in described.keys() - keyless:
        assert {"401", "403", "429"} <= described[route]["responses"].keys()
        assert {"key": []} in described[route]["security"]
        assert answers[route].headers["www-authenticate"].startswith("Bearer")
    assert [http.get(path).status_code for path in ("/", "/docs", "/docs/docs.js")] == [200] * 3
    assert http.get("/v1/models", headers=bearer("pp_guessed")).status_code == 401


@pytest.mark.parametrize(
    ("scope", "allowed"),
    [("attribute", "++++----"), ("curate", "++-++---"), ("train", "++---++-"), ("admin", "++++++++")],
)
def test_scope_opens_its_own_routes_alone(pair, new_key, scope, allowed):
    routes = ["GET /metrics", "GET /v1/jobs", "POST /v1/attributions", "GET /v1/batches"]
    routes += ["DELETE /v1/batches/1", "GET /v1/corpora", "DELETE /v1/models/absent", "GET /v1/keys"]
    headers = bearer(new_key(scope))
    statuses = [pair[1].http.request(*route.split(), headers=headers).status_code for route in routes]
    assert "".join("-" if status == 403 else "+" for status in statuses) == allowed
    assert set(statuses) <= {200, 403, 404, 422}


@pytest.mark.parametrize(
    ("kind", "refused", "cause", "allowed"),
    [("training", "curate", "scope", "train"), ("batch", "train", "unknown-job", "curate")],
)
def test_job_is_cancelled_by_the_scope_that_starts_its_kind(
    pair, new_key, database, kind, refused, cause, allowed
):
    path = f"/v1/jobs/{Records(database).add(new_id(), kind, {}, {}, queue='cpu').id}"
    assert pair[1].http.delete(path, headers=bearer(new_key(refused))).json()["cause"] == cause
    assert pair[1].http.delete(path, headers=bearer(new_key(allowed))).json()["state"] == "cancelled"


def test_key_made_and_revoked_on_one_server_counts_on_the_other(pair, database):
    one, other = (server.http for server in pair)
    admin = bearer(ADMIN, **{"Idempotency-Key": "never kept"})
    made = one.post("/v1/keys", json={"name": " Zoë  Ng "}, headers=admin).json()
    session = other.get("/v1/session", headers=bearer(made["key"])).json()
    assert session == {"name": "Zoë Ng", "scopes": ["attribute"], "keys": True}
    assert one.post("/v1/keys", json={"name": "ZOË NG"}, headers=admin).json()["cause"] == "name-taken"
    with database.transaction() as (connection, _):
        stored = [connection.execute(select(table)).all() for table in (schema.api_keys, schema.submissions)]
    assert made["key"] not in repr([[tuple(row) for row in rows] for rows in stored])
    assert made["key"] not in one.get("/v1/keys", headers=admin).text
    assert one.delete(f"/v1/keys/{made['id']}", headers=admin).status_code == 204
    assert one.get("/v1/models", headers=bearer(made["key"])).status_code == 401
    becomes(401, lambda: other.get("/v1/models", headers=bearer(made["key"])))
    assert one.post("/v1/keys", json={"name": "Zoë Ng"}, headers=admin).status_code == 201


@pytest.mark.parametrize("ending", ["sign out", "revoke", "expire"])
def test_session_works_on_both_servers_until_it_ends(pair, new_key, database, ending):
    key = new_key("curate")
    signed = httpx.post(f"{pair[0].url}/v1/session", json={"key": f" {key.key}\n"}, trust_env=False)
    cookie, *flags = signed.headers["set-cookie"].split("; ")
    assert {"HttpOnly", "SameSite=strict"} <= set(flags)
    assert key.key not in cookie
    assert pair[1].http.get("/v1/session", headers={"Cookie": cookie}).json()["name"] == key.name
    if ending == "sign out":
        assert pair[0].http.delete("/v1/session", headers={"Cookie": cookie}).status_code == 204
    elif ending == "revoke":
        Keys(database).revoke(key.name)
    else:
        with database.transaction() as (connection, now):
            connection.execute(update(schema.sessions).values(expires=now - 1))
    becomes(401, lambda: pair[1].http.get("/v1/session", headers={"Cookie": cookie}))


def test_sign_in_needs_a_true_key_and_behind_tls_sets_a_secure_cookie(pair):
    url, page = f"{pair[0].url}/v1/session", {"Origin": pair[0].url.replace("http", "https")}
    assert httpx.post(url, json={"key": "wrong"}, trust_env=False).status_code == 401
    assert (
        "Secure" in httpx.post(url, json={"key": ADMIN}, headers=page, trust_env=False).headers["set-cookie"]
    )


def test_servers_share_a_rate_limit(pair, new_key):
    headers = bearer(new_key("attribute", rate_limit=3))
    answers = [pair[turn % 2].http.get("/v1/session", headers=headers) for turn in range(5)]
    assert [answer.status_code for answer in answers] == [200, 200, 200, 429, 429]
    assert 1 <= int(answers[-1].headers["retry-after"]) <= 61
    assert pair[0].http.get("/v1/session", headers=bearer(new_key("attribute"))).status_code == 200


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive")
    (folder / "tapes").mkdir()
    (folder / "tapes" / "blues.mid").write_bytes(MIDI)
    shutil.make_archive(folder / "tapes", "zip", folder / "tapes")
    return (folder / "tapes.zip").read_bytes()


def test_repeats_at_once_on_two_servers_make_one_job(pair, new_key, database, archive):
    headers = bearer(new_key("attribute"), **{"Idempotency-Key": "tapes"})
    before = len(list(Records(database).newest()))

    def submit(turn):  # each form has a boundary of its own
        return pair[turn % 2].http.post("/v1/batches", files={"file": archive}, headers=headers)

    with ThreadPoolExecutor(4) as threads:
        answers = list(threads.map(submit, range(4)))
    assert [answer.status_code for answer in answers] == [202] * 4
    assert len({(answer.text, answer.headers["location"]) for answer in answers}) == 1
    assert sum("idempotent-replayed" in answer.headers for answer in answers) == 3
    assert len(list(Records(database).newest())) == before + 1

    http = pair[0].http
    for path, body in [("/v1/batches?top=2", archive), ("/v1/batches", archive + b"\0")]:
        different = http.post(path, content=body, headers=headers)
        assert (different.status_code, different.json()["cause"]) == (422, "idempotency")
    theirs = http.post("/v1/batches", content=archive, headers=headers | bearer(new_key("attribute")))
    assert theirs.json()["id"] != answers[0].json()["id"]


def test_failed_abandoned_or_crashed_try_does_not_block_the_next(pair, new_key, database, archive):
    key, server = new_key("attribute"), pair[0]
    headers = bearer(key, **{"Idempotency-Key": "again"})
    crashed = Submission(database, key.id, "again", lease_seconds=0.3)
    assert crashed.claim() is True
    assert (
        server.http.post("/v1/batches", content=b"no zip", headers=headers).json()["cause"] != "idempotency"
    )
    assert not crashed.renew()
    with socket.create_connection(("127.0.0.1", server.port)) as line:
        fields = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
        line.sendall(
            f"POST /v1/batches HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99\r\n{fields}\r\nPK".encode()
        )
    retry = server.http.post("/v1/batches", content=archive, headers=headers)
    assert (retry.status_code, "idempotent-replayed" in retry.headers) == (202, False)


def test_submitting_routes_take_an_idempotency_key(pair):
    taking = {
        path
        for (_, path), one in operations(pair[0]).items()
        if '"name": "Idempotency-Key"' in json.dumps(one)
    }
    assert {"/v1/batches", "/v1/training-jobs", "/v1/studies"} <= taking
    assert taking.isdisjoint({"/v1/keys", "/v1/webhooks", "/v1/attributions"})


def test_kept_answer_expires(tmp_path):
    with closing(Database(Settings(home=tmp_path))) as database:
        first, second = (Submission(database, "", "label", lease_seconds=60) for _ in range(2))
        assert (first.claim(), second.claim()) == (True, False)
        first.keep(answer := Answer("print", 202, {"location": "/there"}, b"{}"))
        assert second.claim() == answer
        with database.transaction() as (connection, _):
            connection.execute(
                update(schema.submissions).values(expires=schema.submissions.c.expires - 86401)
            )
        assert second.claim() is True


def test_known_keys_outlast_the_database_and_redis(pair, new_key, postgres, redis):
    http, known = pair[1].http, bearer(new_key("attribute", rate_limit=2))
    assert http.get("/v1/session", headers=known).status_code == 200
    postgres.kill()
    redis.kill()
    try:
        assert http.get("/v1/models", headers=bearer("pp_unknown")).status_code == 503
        assert http.get("/v1/models").status_code == 401
        assert http.get("/readyz").status_code == 200
        answers = [http.post("/v1/attributions", content=MIDI, headers=known) for _ in range(3)]
        assert [answer.status_code for answer in answers] == [200, 200, 429]
    finally:
        postgres.start()
    later = bearer(new_key("attribute"))
    becomes(200, lambda: http.get("/v1/models", headers=later))


def test_other_machines_always_need_a_key_and_this_one_once_any_is_added(start_server):
    addresses = [
        a.address for card in psutil.net_if_addrs().values() for a in card if a.family == socket.AF_INET
    ]
    own = next((address for address in addresses if not address.startswith("127.")), None)
    if own is None:
        pytest.skip("this machine has no address but loopback")
    server = start_server(host="0.0.0.0", serve_worker=False)
    del server.http.headers["Authorization"]

    def keys(*arguments):
        return CliRunner().invoke(main, ["keys", *arguments], env={"PIANOPRINT_HOME": str(server.home)})

    with httpx.Client(base_url=f"http://{own}:{server.port}", trust_env=False, timeout=60) as afar:
        assert server.http.get("/v1/session").json()["keys"] is False
        assert [afar.get(path).status_code for path in ("/livez", "/readyz", "/", "/metrics")] == [
            200,
            200,
            200,
            401,
        ]
        assert "keys owner" in afar.post("/v1/keys", json={"name": "me"}, headers={"Host": "localhost"}).text

        key = keys("add", "Ana", "--scope", "Train,attribute", "--rate-limit", "50").stdout.strip()
        assert afar.get("/v1/session", headers=bearer(key)).json()["scopes"] == ["attribute", "train"]
        assert server.http.get("/v1/models").status_code == 401
        assert ",Ana,attribute train,50," in keys("list", "--format", "csv").stdout
        assert "Choose from" in keys("add", "Bo", "--scope", "root").stderr

        assert keys("revoke", "ana").exit_code == 0
        becomes(401, lambda: afar.get("/v1/models", headers=bearer(key)))
        assert server.http.get("/v1/models").status_code == 401
        assert json.loads(keys("--format", "json").stdout)["revoked"]

        assert keys("reset", "--yes").exit_code == 0
        assert keys("list", "--format", "json").stdout == ""
        assert server.http.get("/v1/models", headers=bearer(key)).status_code == 401


def test_admin_key_is_neither_shown_nor_passed_on():
    settings = Settings(admin_key=ADMIN)
    assert settings.variables()["PIANOPRINT_ADMIN_KEY"] == ""
    assert ADMIN not in f"{settings!r} {settings.model_dump_json()}"
    with pytest.raises(InputError, match=r"^PIANOPRINT_ADMIN_KEY cannot be used: it must be 32"):
        read_settings(admin_key="hunter2")


def test_server_that_starts_without_its_database_admits_only_the_operator(tmp_path):
    (tmp_path / "jobs.sqlite").mkdir()

    async def ask():
        with pytest.raises(RecordsError):
            await KeyCache(Settings(home=tmp_path)).required()
        keyring = KeyCache(Settings(home=tmp_path, admin_key=ADMIN))
        return await keyring.required(), (await keyring.holder(ADMIN)).name

    assert asyncio.run(ask()) == (True, "operator")
