"""Work stops when its caller has gone, in one process and across a cluster."""

import socket
import time
from urllib.parse import urlsplit

from playing import metric, noodling

SONG = "Tune {}=Doe Jo=Swing=C=n=[" + "C^7 A7 |D-7 G7 |" * 4 + "C6 Z="


def posted(server, path, body):
    address = urlsplit(server.url)
    caller = socket.create_connection((address.hostname, address.port))
    head = f"POST {path} HTTP/1.1\r\nHost: {address.netloc}\r\nContent-Length: {len(body)}\r\n"
    caller.sendall(f"{head}Authorization: Bearer {server.key}\r\n\r\n".encode() + body)
    return caller


def until(holds):
    deadline = time.monotonic() + 30
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def test_a_request_under_way_is_stopped_and_one_that_waits_is_dropped(server):
    def count(stage):
        return metric(server, "pianoprint_stage_seconds_count", stage=stage)

    def in_hand():
        return metric(server, "pianoprint_uploads_in_hand")

    def playlist(songs):
        return ("irealbook://" + "".join(map(SONG.format, range(songs)))).encode()

    def dropped():
        return metric(server, "pianoprint_refusals_total", cause="disconnected")

    begun, read, gone = count("wait"), count("charts"), dropped()
    with posted(server, "/v1/charts/analyses", playlist(20_000)):
        until(lambda: count("wait") == begun + 1)
        with posted(server, "/v1/charts/analyses", playlist(1000)):
            until(lambda: in_hand() == 2)
        until(lambda: dropped() == gone + 1)
        assert count("charts") == read
    until(lambda: dropped() == gone + 2 and count("charts") > read)

    assert server.http.post("/v1/cleanups", content=noodling(1919, 50_000)).status_code == 200
    assert in_hand() == 0
