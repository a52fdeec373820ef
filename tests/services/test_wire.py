"""The wire between the gateway and the services: its messages, its refusals and its faults."""

import asyncio
import json
import pickle
import re
import signal
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager, closing
from dataclasses import replace
from http.client import HTTPConnection
from types import SimpleNamespace

import httpx
import numpy as np
import psutil
import pytest
from conftest import client
from hypothesis import given
from hypothesis import strategies as st
from playing import metric, midi_of, noodling, refusal
from sounds import encode, piano
from starlette.requests import Request

from deploy.local.processes import Component, free_port
from pianoprint.archive.access.caller import Caller
from pianoprint.archive.access.owner import read_owner_key
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.settings import SERVICES, Settings, read_settings
from pianoprint_services.api.backend import Backend
from pianoprint_services.rpc.messages import Reply, WireError, pack_recording, split, unpack_recording
from pianoprint_services.rpc.remote import Service
from pianoprint_services.rpc.work import Answer
from pianoprint_services.runtime import executors
from pianoprint_services.runtime.cache import RELEASE
from pianoprint_services.runtime.problems import RefusalError
from pianoprint_services.runtime.queries import Span
from pianoprint_services.stages.features import Describe
from pianoprint_services.startup import prepare

pytestmark = pytest.mark.slow

TOKEN = "t0ken" * 8
BEARER = {"Authorization": f"Bearer {TOKEN}"}
CALL = b'{"options": {}}\n'
SERVE = [sys.executable, "-m", "pianoprint_services.cli", "serve"]

note = st.tuples(st.floats(0, 4000), st.floats(0, 9), st.integers(0, 127), st.integers(1, 127))


def columns(notes):
    return [(c.dtype, c.tobytes()) for c in (notes.onset, notes.offset, notes.pitch, notes.velocity)]


@given(st.lists(note, max_size=40), st.lists(st.text(), max_size=3))
def test_recording_crosses_the_wire_bit_for_bit(notes, warnings):
    rows = [(onset, onset + length, pitch, velocity) for onset, length, pitch, velocity in notes]
    sent = replace(Recording.of(Performance.from_rows(rows)), warnings=warnings, sha256="ab" * 32)
    got = unpack_recording(pack_recording(sent), Limits())
    assert (columns(got.performance), columns(got.struck)) == (
        columns(sent.performance),
        columns(sent.struck),
    )
    assert (got.changes, got.warnings, got.sha256) == (sent.changes, warnings, sent.sha256)


@given(st.integers(0, 10_000), st.binary(min_size=1, max_size=8), st.booleans())
def test_damaged_recording_is_refused_or_still_playable(place, junk, cut):
    message = pack_recording(read_recording(noodling("damage", notes=10)))
    place %= len(message)
    try:
        got = unpack_recording(
            message[:place] + (b"" if cut else junk + message[place + len(junk) :]), Limits()
        )
    except WireError:
        return
    assert not cut
    for notes in (got.performance, got.struck):
        assert np.isfinite(notes.rows()).all()
        assert notes.onset.tolist() == sorted(notes.onset.tolist())
        assert set(notes.pitch.tolist()) <= set(range(21, 109))


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """A gateway and its services, with no Redis, database or worker."""
    folder = tmp_path_factory.mktemp("cluster")
    shared = {"home": folder / "home", "service_token": TOKEN, "metrics_port": free_port()}
    parts = {name: Component(folder / name, [*SERVE, "--service", name], shared) for name in SERVICES}
    urls = {f"{name}_url": part.url for name, part in parts.items()}
    own = {"serve_worker": False, "service_timeout": 2}
    parts["gateway"] = gateway = Component(folder / "gateway", SERVE, shared | urls | own)
    with ExitStack() as stack:
        for part in parts.values():
            part.settings["port"] = part.port
            part.launch()
            stack.callback(part.kill)
        for part in parts.values():
            part.wait_until_ready()
        http = stack.enter_context(client(gateway.url, read_owner_key(shared["home"])))
        yield SimpleNamespace(http=http, metrics_port=shared["metrics_port"], **parts)


def timeless(response):
    """An export says when it was made."""
    return re.sub(rb"T\d\d:\d\d:\d\dZ", b"", response.content)


def test_answers_and_refusals_are_those_of_the_single_process(cluster, server):
    midi, tatum = noodling("same"), {"performer": "art tatum"}
    large = midi_of((20 * i, 20 * i + 15, 40 + i * i % 47, 64) for i in range(50_000))
    assert len(large) > executors.LARGE_FILE
    calls = [
        (200, "/v1/attributions", midi, {"start": 0.1, "end": 99.7, "top": 10**30}),
        (200, "/v1/attributions", midi, {"format": "csv"}),
        (200, "/v1/explanations", midi, tatum),
        (200, "/v1/cleanups", midi, {}),
        (200, "/v1/features", midi, {"start": 0.01, "end": 0.02}),
        (200, "/v1/features", large, {}),
        (200, "/v1/models/default/performers", None, {}),
        (200, "/v1/models/default/performers/profile", None, tatum),
        (404, "/v1/attributions", midi, {"model": "unheard-of"}),
        (404, "/v1/models/unheard-of/performers", None, {}),
        (422, "/v1/attributions", midi, {"start": 0.01, "end": 0.02}),
        (422, "/v1/features", b"", {}),
        (422, "/v1/features", b"RIFF....WAVE\n", {}),
        (200, "/v1/attributions", encode(piano(4)), {"start": 1}),
        (413, "/v1/features", midi_of([(0, 13 * 3_600_000, 60, 64)]), {}),
    ]
    for status, route, body, query in calls:
        one, many = (
            http.request("GET" if body is None else "POST", route, content=body, params=query)
            for http in (server.http, cluster.http)
        )
        assert (one.status_code, many.status_code) == (status, status), (route, query, many.text)
        assert timeless(many) == timeless(one), (route, query)


def test_a_hangup_at_the_gateway_ends_the_transcription_in_its_service(cluster):
    service = SimpleNamespace(http=cluster.http, services=[cluster.transcription])
    audio, deadline = encode(piano(20)), time.monotonic() + 30
    with closing(HTTPConnection("127.0.0.1", cluster.gateway.port)) as connection:
        connection.request("POST", "/v1/notes", audio)
        while not metric(service, "pianoprint_transcriptions_in_hand"):
            assert time.monotonic() < deadline
    while not metric(service, "pianoprint_transcriptions_total", outcome="cancelled"):
        assert time.monotonic() < deadline
    assert psutil.Process(cluster.transcription.process.pid).children() == []


def test_thirty_two_clients_are_served_at_once(cluster):
    files = [noodling(f"crowd {number}", notes=60) for number in range(32)]
    with ThreadPoolExecutor(32) as pool:
        answers = pool.map(lambda midi: cluster.http.post("/v1/attributions", content=midi), files)
    heard = [answer.raise_for_status().json()["input"]["sha256"] for answer in answers]
    assert heard == [read_recording(midi).sha256 for midi in files]


def test_cached_answer_needs_no_call_and_the_request_id_is_passed_on(cluster):
    alone = SimpleNamespace(
        http=httpx.Client(base_url=f"http://127.0.0.1:{cluster.metrics_port}", trust_env=False)
    )
    with alone.http:
        before = metric(alone, "pianoprint_service_calls_total", outcome="ok")
        for name in ("first-time", "second-time"):
            cluster.http.post("/v1/attributions", content=noodling("twice"), headers={"X-Request-Id": name})
        assert metric(alone, "pianoprint_service_calls_total", outcome="ok") - before == 2
    for part in (cluster.cleanup, cluster.models):
        log = part.log.read_text()
        assert ("first-time" in log, "second-time" in log, TOKEN in log) == (True, False, False)


@pytest.mark.skipif(sys.platform != "linux", reason="it reads the memory map from /proc")
def test_only_the_models_service_loads_a_model(cluster):
    cluster.http.post("/v1/attributions", content=noodling("light")).raise_for_status()
    maps = {
        name: psutil.Process(getattr(cluster, name).process.pid).memory_maps()
        for name in ("gateway", *SERVICES)
    }
    assert [name for name in maps if any("onnxruntime" in each.path for each in maps[name])] == ["models"]


def test_service_refuses_strangers_and_malformed_calls(cluster):
    notes = Performance.from_rows([(0, 1, 60, 80), (1, 2, 62, 80)])
    good = Recording.of(notes)

    def spoiled(**changes):
        return CALL + pack_recording(replace(good, performance=replace(notes, **changes)))

    malformed = [
        b"",
        pickle.dumps({"options": {}}),
        CALL,
        spoiled()[:-1],
        spoiled().replace(CALL, b'{"options": {}, "format_version": 2}\n'),
        spoiled().replace(CALL, b'{"options": {"top": 1}}\n'),
        spoiled(onset=np.array([0, np.nan])),
        spoiled(onset=np.array([0.5, 0])),
        spoiled(offset=np.array([1, 1e12])),
        spoiled(pitch=np.array([60, 200])),
        iter([spoiled()]),  # chunked, so of no stated size
    ]
    with httpx.Client(base_url=cluster.features.url, headers=BEARER, trust_env=False) as http:

        def cause(route="/work/describe", **request):
            fault = split(http.post(route, **request).content, Reply)[0].fault
            return fault and fault.cause

        assert cause(content=spoiled()) is None
        assert [cause(content=body) for body in malformed] == ["wire"] * len(malformed)
        assert cause("/work/attribute", content=spoiled()) == "wire"
        assert cause(content=bytes(40 * 2**20)) == "wire"
        for credentials in (b"", b"Bearer", f"Bearer {TOKEN}x".encode(), b"Bearer \xe9"):
            assert cause(content=spoiled(), headers={"Authorization": credentials}) == "token"
        for route in ("/", "/describe", "/schema.json", "/docs.json"):
            assert {http.get(route).status_code, http.post(route).status_code} == {404}


def test_frozen_or_stopped_service_gives_503_and_returns_by_itself(cluster):
    def describe():
        return cluster.http.post("/v1/features", content=noodling(time.monotonic(), notes=20))

    cluster.features.process.send_signal(signal.SIGSTOP)
    try:
        assert refusal(describe(), 503)["cause"] == "service-down"
    finally:
        cluster.features.process.send_signal(signal.SIGCONT)
    deadline = time.monotonic() + 30
    while describe().status_code != 200:
        assert time.monotonic() < deadline
        time.sleep(0.1)

    call = CALL + pack_recording(read_recording(noodling("drained", notes=20)))
    with closing(HTTPConnection("127.0.0.1", cluster.features.port, timeout=30)) as slow:
        slow.request("POST", "/work/describe", headers=BEARER | {"Content-Length": str(len(call))})
        answer = slow.getresponse()
        assert answer.read(1) == b" "
        cluster.features.ask_to_stop()
        assert answer.read(1) == b" "
        slow.send(call)
        assert json.loads(bytes(split(answer.read(), Reply)[1]))["notes"] == 20
    cluster.features.wait_until_stopped()
    assert cluster.features.process.returncode == 0
    response = describe()
    assert (refusal(response, 503)["cause"], response.headers["retry-after"]) == ("service-down", "2")
    assert cluster.http.get("/readyz").status_code == 200
    assert cluster.http.post("/v1/attributions", content=noodling("meanwhile")).status_code == 200


@asynccontextmanager
async def scripted(*replies):
    """A service that answers each connection with the next of these pieces of bytes, and hangs up."""
    script = iter(replies)

    async def answer(reader, writer):
        await reader.readuntil(b"}\n")
        for place, piece in enumerate(next(script)):
            await asyncio.sleep(0.3 if place else 0)
            writer.write(piece)
        writer.close()

    async with await asyncio.start_server(answer, "127.0.0.1", 0) as listener:
        url = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
        service = Service("features", url, Settings(service_timeout=1))
        try:
            yield service
        finally:
            await service.close()


def call(*replies):
    async def run():
        async with scripted(*replies) as service:
            return await service.call(Describe())

    return asyncio.run(run())


def reply(**head):
    body = json.dumps({"release": RELEASE} | head).encode() + b"\nanswer"
    return b"HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)


def test_broken_call_is_tried_once_more():
    assert call([], [reply()]).body == b"answer"
    assert call([reply()[:-2]], [reply()]).body == b"answer"
    with pytest.raises(RefusalError, match="not answering"):
        call([], [], [reply()])


def test_beats_keep_a_slow_call_alive():
    line = reply().partition(b"\r\n\r\n")[2]
    assert call([b"HTTP/1.0 200 OK\r\n\r\n", b" ", b" ", b" ", line]).body == b"answer"


def test_answer_of_another_release_is_not_cached():
    assert (call([reply()]).cacheable, call([reply(release="0.0.1")]).cacheable) == (True, False)


@pytest.mark.parametrize(
    "answer",
    [
        b"HTTP/1.1 502 Bad Gateway\r\nContent-Length: 7\r\n\r\n<html>\n",
        reply(fault={"status": 401, "cause": "token", "detail": ""}),
        reply(fault={"status": 503, "cause": "overloaded", "detail": ""}),
    ],
    ids=["proxy", "token", "overloaded"],
)
def test_fault_that_is_not_the_clients_is_a_503(answer):
    with pytest.raises(RefusalError) as error:
        call([answer])
    assert (error.value.status, "Retry-After" in error.value.headers) == (503, True)


def test_answer_is_cached_under_the_version_that_gave_it(tmp_path):
    async def on_recording(*_, large):
        return Answer(b"by the new one", ("default", "new"))

    async def receive():
        return {"type": "http.request", "body": b"a file"}

    async def lookups(*versions):
        backend = Backend(Settings(home=tmp_path), SimpleNamespace(on_recording=on_recording))
        for version in versions:
            request = Request(
                {"type": "http", "caller": Caller("Ana", frozenset(), "1"), "path": "/", "headers": []},
                receive,
            )
            model = SimpleNamespace(name="default", version=version)
            yield (await backend.answer(request, Span(), Describe(), model=model)).headers["x-cache"]

    async def results():
        return [result async for result in lookups("old", "old", "new")]

    assert asyncio.run(results()) == ["miss", "miss", "hit"]


def test_line_of_large_files_is_bounded_in_length_and_time(monkeypatch):
    monkeypatch.setattr(executors, "LONGEST_WAIT", 0.05)

    async def outcomes():
        queue, ended = executors.LargeFileQueue(Settings(max_large_requests=2)), []

        async def take(name, large=True):
            try:
                async with queue.turn(large):
                    await asyncio.sleep(0.1 if name == "first" else 0)
                ended.append(name)
            except RefusalError:
                ended.append(f"{name} refused")

        await asyncio.gather(take("first"), take("second"), take("third"), take("small", large=False))
        await take("later")
        return ended

    assert asyncio.run(outcomes()) == ["third refused", "small", "second refused", "first", "later"]


def test_service_does_not_open_to_other_machines_without_a_token():
    for token in (None, "short"):
        with pytest.raises(InputError, match="Set PIANOPRINT_SERVICE_TOKEN"):
            prepare(Settings(service_token=token), "models", "0.0.0.0", 3000)


def test_settings_keep_secrets_and_name_what_is_missing():
    settings = Settings(service_token=f"{TOKEN}\n", models_url="http://models:3000/")
    assert settings.service_token.get_secret_value() == TOKEN
    assert TOKEN not in repr(settings) + repr(settings.variables())
    with pytest.raises(InputError, match="PIANOPRINT_CLEANUP_URL and PIANOPRINT_FEATURES_URL"):
        settings.service_urls()
    for bad in ({"service_token": "a secret"}, {"models_url": "http://me:secret@models"}):
        with pytest.raises(InputError) as error:
            read_settings(**bad)
        assert "secret" not in str(error.value)
