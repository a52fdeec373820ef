"""Webhooks, from the outbox on both databases to a receiver on loopback."""

import json
import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner
from standardwebhooks import Webhook, WebhookVerificationError
from watching import Watched, until, upload

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.leases import Leases
from pianoprint.archive.jobs.records import Records, new_id
from pianoprint.archive.webhooks.addresses import check_address
from pianoprint.archive.webhooks.endpoints import Endpoints
from pianoprint.archive.webhooks.outbox import Outbox
from pianoprint.archive.webhooks.schema import deliveries
from pianoprint.errors import InputError
from pianoprint.settings import Settings
from pianoprint_services.cli import main
from pianoprint_workers.queue import webhooks

URL, HOSTS = "https://catalogue.test/hook", ["catalogue.test"]  # only stored: no test sends to it


class Answering(BaseHTTPRequestHandler):
    def do_POST(self):
        body = self.rfile.read(int(self.headers["content-length"]))
        self.server.heard.put((self.path, dict(self.headers), body))
        status = {"/moved": 307, "/broken": 500}.get(self.path, 200)
        with suppress(OSError):
            self.wfile.write(f"HTTP/1.1 {status} -\r\nLocation: /elsewhere\r\nX-Padding: ".encode())
            if self.path == "/endless":
                self.wfile.write(b"\r\n\r\n")
            while self.path in ("/slow", "/endless") and not self.server.done.wait(0.05):
                self.wfile.write(b"a")
            self.wfile.write(b"\r\n\r\n")


@pytest.fixture
def receiver():
    with ThreadingHTTPServer(("127.0.0.1", 0), Answering) as server:
        server.heard, server.done = queue.Queue(), threading.Event()
        server.host = f"127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.02]).start()
        yield server
        server.done.set()
        server.shutdown()


@pytest.fixture
def database(request, tmp_path):
    on_postgres = getattr(request, "param", None) == "postgresql"
    url = request.getfixturevalue("postgres").new_database() if on_postgres else None
    with closing(Database(Settings(home=tmp_path, database_url=url))) as database:
        yield database


on_both = pytest.mark.parametrize("database", ["sqlite", "postgresql"], indirect=True)


def queued(database, **options):
    return Records(database).add(new_id(), "training", {"name": "Dvořák"}, {}, queue="gpu", **options).id


def cancelled(database, **options):
    return Records(database).cancel(queued(database, **options)).id


def hurry(database):
    with database.transaction() as (connection, now):
        connection.execute(deliveries.update().filter_by(state="pending").values(due=now - 1))


@pytest.mark.parametrize(
    ("entry", "url", "allowed"),
    [
        ("a.test", "https://A.test:8443/x", True),
        ("A.TEST:8443", "https://a.test:8443/x", True),
        ("a.test:443", "https://a.test/x", True),
        ("a.test:80", "http://a.test/x", True),
        ("::1", "http://[0:0::1]:9000/", True),
        ("[::1]:9000", "http://[::1]:9000/", True),
        ("bücher.test", "https://xn--bcher-kva.test/", True),
        ("https://a.test/hooks", "https://a.test/hooks/1?x=1", True),
        ("a.test:80", "http://a.test:81/", False),
        ("a.test:80", "https://a.test/", False),
        ("https://a.test", "http://a.test/", False),
        ("https://a.test/hooks", "https://a.test/hooks/../admin", False),
        ("https://a.test/hooks", "https://a.test/hooksy", False),
        ("a.test", "https://a.test.b.test/", False),
        ("a.test", "https://sub.a.test/", False),
        ("a.test", "https://a.test@b.test/", False),
        ("a.test", "https://b.test\\@a.test/", False),
        ("a.test", "https://user:word@a.test/", False),
        ("a.test", "ftp://a.test/", False),
        ("a.test", "a.test/hook", False),
        ("*", "https://a.test/", False),
    ],
)
def test_only_allowed_addresses_pass(entry, url, allowed):
    if allowed:
        normal = check_address(url, [entry])
        assert check_address(normal, [entry]) == normal
    else:
        with pytest.raises(InputError):
            check_address(url, [entry])


@on_both
def test_every_ending_is_owed_once_and_outlives_its_job(database):
    records, leases, outbox = Records(database), Leases(database, Settings(), "w"), Outbox(database)
    cancelled(database)  # before there was an endpoint
    good, bad = queued(database), queued(database)
    endpoint = Endpoints(database).add(URL, allowed=HOSTS).id
    leases.give_up(leases.claim(good), "Stopped.", crashed=False)
    cancelled(database, parent=good)
    assert outbox.waiting() == []
    leases.succeed(leases.claim(good), {"model": "mine"})
    leases.fail(leases.claim(bad), "No corpus.", "unknown-corpus")
    records.cancel(stopped := cancelled(database))
    records.delete(good)

    def drain(_):
        return list(iter(lambda: outbox.claim(endpoint), None))

    with ThreadPoolExecutor(4) as threads:
        events = [json.loads(message.body) for taken in threads.map(drain, range(4)) for message in taken]
    assert len(events) == 3
    assert {e["data"]["id"]: (e["type"], e["data"]["result"], e["data"]["cause"]) for e in events} == {
        good: ("job.succeeded", {"model": "mine"}, None),
        bad: ("job.failed", None, "unknown-corpus"),
        stopped: ("job.cancelled", None, None),
    }


@on_both
def test_a_message_is_tried_for_about_a_day_under_one_id(database):
    endpoints, outbox = Endpoints(database), Outbox(database)
    endpoint = endpoints.add(URL, allowed=HOSTS).id
    cancelled(database)
    stalled, waited = outbox.claim(endpoint), 0
    hurry(database)
    while message := outbox.claim(endpoint):
        assert (message.id, message.body) == (stalled.id, stalled.body)
        outbox.report(message, "HTTP 500", delivered=False)
        outbox.report(stalled, "too late to count", delivered=False)
        [delivery] = endpoints.deliveries()
        assert outbox.claim(endpoint) is None
        waited += (delivery.due - delivery.tried).total_seconds() if delivery.due else 0
        hurry(database)
    assert (delivery.state, delivery.attempts, delivery.answer) == ("failed", 9, "HTTP 500")
    assert 24 < waited / 3600 < 25
    outbox.prune()
    with database.transaction() as (connection, now):
        assert connection.execute(deliveries.select()).one().request is None
        connection.execute(deliveries.update().values(tried=now - 31 * 86400))
    outbox.prune()
    assert endpoints.deliveries() == []


def test_awkward_receivers_hold_up_nothing(database, receiver, monkeypatch):
    monkeypatch.setattr(webhooks, "ANSWERING", 2.0)
    for proxy in ("HTTP_PROXY", "ALL_PROXY"):
        monkeypatch.setenv(proxy, f"http://{receiver.host}")  # a proxy would be asked for the whole URL
    for exception in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(exception, raising=False)
    endpoints, paths = Endpoints(database), ["/slow", "/moved", "/broken", "/endless", "/withdrawn"]
    urls = [f"http://{receiver.host}{path}" for path in paths]
    ids = [endpoints.add(url, allowed=urls).id for url in urls]
    cancelled(database)
    sender = webhooks.WebhookSender(database, Settings(webhook_hosts=urls[:-1]))
    sender.dispatch()
    assert endpoints.deliveries(ids[0])[0].answer is None
    until(lambda: all(delivery.answer for delivery in endpoints.deliveries()), 20)
    sender.close()
    found = [endpoints.deliveries(endpoint)[0] for endpoint in ids]
    assert [(delivery.state, delivery.answer[:24]) for delivery in found] == [
        ("pending", "No answer in time."),
        ("pending", "HTTP 307: redirects are "),
        ("pending", "HTTP 500"),
        ("delivered", "HTTP 200"),
        ("pending", "Webhooks may not be sent"),
    ]
    assert sorted(path for path, _, _ in receiver.heard.queue) == sorted(paths[:-1])


def test_a_worker_sends_what_the_library_verifies(start_server, receiver, players, tmp_path):
    def command(*arguments):
        variables = {"PIANOPRINT_HOME": str(tmp_path), "PIANOPRINT_WEBHOOK_HOSTS": receiver.host}
        result = CliRunner().invoke(main, ["webhooks", *arguments], env=variables)
        assert result.exit_code == 0, result.output
        return result.stdout

    first = json.loads(command("add", f"http://{receiver.host}/first", "--format", "json"))
    with closing(Database(Settings(home=tmp_path))) as database:
        unheard = cancelled(database)  # while no worker runs
    server = start_server(home=tmp_path, webhook_hosts=receiver.host)
    _, headers, body = receiver.heard.get(timeout=60)
    assert Webhook(first["secret"]).verify(body, headers)["data"]["request"] == {"name": "Dvořák"}
    until(lambda: unheard in command("deliveries", "--state", "delivered"), 10)
    assert first["secret"] not in command("list") + server.http.get("/v1/webhooks").text
    command("remove", first["id"])

    asked = {"url": f"http://{receiver.host}/second"}
    second = server.http.post("/v1/webhooks", json=asked).raise_for_status().json()
    assert server.http.post("/v1/webhooks", json=asked).json()["cause"] == "webhook-exists"
    upload(server, players)
    job = Watched(server, "mine", recipe="quick")
    path, headers, body = receiver.heard.get(timeout=120)
    event = Webhook(second["secret"]).verify(body, headers)
    assert (path, event["type"], event["data"]["result"]) == (
        "/second",
        "job.succeeded",
        job.record()["result"],
    )
    with pytest.raises(WebhookVerificationError):
        Webhook(first["secret"]).verify(body, headers)
    sent = f"/v1/webhooks/{second['id']}/deliveries?state=delivered"
    [delivery] = until(lambda: server.http.get(sent).json()["deliveries"], 10)
    assert (delivery["id"], delivery["job"], delivery["attempts"]) == (headers["webhook-id"], job.id, 1)

    assert server.http.delete(f"{job.url}/record").status_code == 204
    assert [server.http.get(url).status_code for url in (job.url, "/v1/models/mine")] == [404, 200]
    assert server.http.delete(f"/v1/webhooks/{second['id']}").status_code == 204
    assert server.http.get(sent).status_code == 404
    assert receiver.heard.empty()


def test_by_default_no_address_is_allowed(server, receiver):
    response = server.http.post("/v1/webhooks", json={"url": f"http://{receiver.host}/"})
    assert (response.status_code, response.json()["cause"]) == (422, "webhook-not-allowed")
    assert f"add {receiver.host} to PIANOPRINT_WEBHOOK_HOSTS" in response.json()["detail"]
