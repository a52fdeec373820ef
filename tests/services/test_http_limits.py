"""Oversized input, stalled uploads and overload."""

import time
import urllib.error
import urllib.request
from contextlib import closing
from http.client import HTTPConnection

import pytest
from playing import metric, midi_of, noodling, refusal

LIMIT = 20_000


@pytest.fixture(scope="module")
def small(start_server):
    return start_server(max_midi_bytes=LIMIT, max_notes=1000, max_hours=1, max_requests=2, upload_timeout=3)


def begin_upload(server, length):
    """Send the headers and no body."""
    connection = HTTPConnection("127.0.0.1", server.port, timeout=30)
    headers = {"Content-Length": str(length), "Authorization": server.http.headers["Authorization"]}
    connection.request("POST", "/v1/cleanups", headers=headers)
    return closing(connection)


def test_declared_size_is_refused_before_the_body_comes(server):
    with begin_upload(server, 16 * 2**30 + 1) as connection:
        assert connection.getresponse().status == 413


def test_declared_size_is_refused_once_the_first_bytes_show_that_it_is_no_audio(server):
    with begin_upload(server, 32 * 2**20 + 1) as connection:
        connection.send(noodling("first bytes")[:16])
        assert b"PIANOPRINT_MAX_MIDI_BYTES" in connection.getresponse().read()


def test_endless_chunks_are_refused_at_the_limit(small):
    with closing(HTTPConnection("127.0.0.1", small.port, timeout=30)) as connection:
        connection.request("POST", "/v1/cleanups", headers={"Transfer-Encoding": "chunked"})
        connection.send(b"%x\r\n%s\r\n" % (LIMIT + 1, bytes(LIMIT + 1)))
        assert connection.getresponse().status == 413


def test_the_limit_is_on_the_file_and_not_its_form(small):
    full = noodling("full").ljust(LIMIT, b"\0")
    assert small.http.post("/v1/cleanups", files={"file": full}).status_code == 200
    assert "20,000" in refusal(small.http.post("/v1/cleanups", files={"file": full + b"\0"}), 413)["detail"]


def test_a_client_that_sends_everything_before_it_reads_sees_the_refusal(small):
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with pytest.raises(urllib.error.HTTPError) as refused:
        opener.open(f"{small.url}/v1/cleanups", data=bytes(30_000_000))
    with refused.value as response:
        assert response.status == 413
        assert b"PIANOPRINT_MAX_MIDI_BYTES" in response.read()


@pytest.mark.parametrize(
    ("midi", "word"),
    [
        (noodling("many", notes=1001), "notes"),
        (midi_of([(0, 99, 60, 80), (4_000_000, 4_000_099, 62, 80)]), "hour"),
    ],
    ids=["notes", "hours"],
)
def test_limits_on_the_music_are_named(small, midi, word):
    assert word in refusal(small.http.post("/v1/attributions", content=midi), 413)["detail"]


def test_overload_is_refused_until_stalled_uploads_give_way(small):
    midi = noodling("overload")
    with begin_upload(small, 100) as first, begin_upload(small, 100) as second:
        deadline = time.monotonic() + 10
        while metric(small, "pianoprint_uploads_in_hand") < 2 and time.monotonic() < deadline:
            time.sleep(0.01)
        response = small.http.post("/v1/cleanups", content=midi)
        assert refusal(response, 503)["cause"] == "overloaded"
        assert response.headers["retry-after"] == "1"
        assert small.http.get("/readyz").status_code == 200
        assert (first.getresponse().status, second.getresponse().status) == (408, 408)
    assert small.http.post("/v1/cleanups", content=midi).status_code == 200
