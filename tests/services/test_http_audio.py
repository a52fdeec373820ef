"""Audio that is transcribed while its request waits."""

import asyncio
import hashlib
import io
import json
import signal
import socket
import struct
import subprocess
import sys
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from http.client import HTTPConnection

import numpy as np
import psutil
import pytest
from conftest import client
from playing import metric, midi_of, noodling, refusal
from sounds import encode, hiss, render, silence

from pianoprint.errors import InputError
from pianoprint.performance.notes import Performance
from pianoprint.settings import Settings
from pianoprint.store.deletions import note_deletion
from pianoprint_services.stages import transcriber_process

pytestmark = pytest.mark.slow

SCALE = [60, 62, 64, 65, 67, 69, 71, 72]  # one each half second, from 0.5 s
SOUND = render(Performance.from_rows([(n / 2, n / 2 + 0.4, pitch, 90) for n, pitch in enumerate(SCALE, 1)]))
WAV = encode(SOUND)
MOST_SECONDS = 30
FAINT = 20  # a velocity, up to which the network may hear a note that nobody played


@pytest.fixture(scope="module")
def small(start_server):
    limits = {"max_request_audio_seconds": MOST_SECONDS, "max_midi_bytes": 20_000, "max_audio_requests": 3}
    return start_server(serve_worker=False, **limits)


def children(process):
    commands = ((child, child.as_dict(["cmdline"])["cmdline"] or ()) for child in process.children())
    return [child for child, command in commands if transcriber_process.__name__ in command]


def transcribed(server, outcome="done"):
    return metric(server, "pianoprint_transcriptions_total", outcome=outcome)


def until(holds):
    deadline = time.monotonic() + 60
    while not holds():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def begun(server, first_bytes, length):
    connection = HTTPConnection("127.0.0.1", server.port, timeout=60)
    connection.request("POST", "/v1/cleanups", body=first_bytes, headers={"Content-Length": str(length)})
    return closing(connection)


def assert_small(server):
    process = psutil.Process(server.process.pid)
    assert not [mapped.path for mapped in process.memory_maps() if "libav" in mapped.path]
    return process


def test_starting_a_server_imports_neither_the_decoder_nor_the_network():
    start = "from pianoprint_services.gateway import *; [start_stage(name) for name in SERVICES]"
    modules = subprocess.check_output([sys.executable, "-c", f"{start}; import sys; print(*sys.modules)"])
    assert b"pianoprint_services.stages.transcription" in modules.split()
    assert not {b"av", b"pianoprint.audio.network"} & set(modules.split())


def test_midi_starts_no_transcriber(small):
    midi = noodling("no audio")
    assert small.http.post("/v1/attributions", content=midi).json()["input"]["source"] == "midi"
    assert small.http.post("/v1/notes", content=midi).content == midi
    refusal(small.http.post("/v1/notes", content=b"<html>not a recording</html>"), 422)
    assert children(assert_small(small)) == []


def test_routes_asked_together_without_a_key_share_one_transcription_and_store_nothing(small):
    def stored():
        return {path for path in small.home.rglob("*") if path.is_file() and "sqlite" not in path.name}

    before, files = transcribed(small), stored()
    with client(small.url) as http, ThreadPoolExecutor(3) as pool:
        attribution, cleanup, notes = pool.map(
            lambda route: http.post(f"/v1/{route}", files={"file": ("take.mid", WAV)}).raise_for_status(),
            ("attributions", "cleanups", "notes"),
        )
        assert [pitch for _, _, pitch, velocity in cleanup.json()["notes"] if velocity > FAINT] == SCALE
        for heard in (attribution.json()["input"], cleanup.json()["input"]):
            assert (heard["source"], heard["sha256"]) == ("audio", hashlib.sha256(WAV).hexdigest())
        assert http.post("/v1/attributions", content=notes.content).json() == attribution.json()

        part = http.post("/v1/cleanups", content=WAV, params={"start": 1.25, "end": 2.25}).json()["notes"]
        assert [(round(note[0], 1), note[2]) for note in part] == [(1.5, 64), (2.0, 65)]
        cleaned = http.post("/v1/cleanups", content=WAV, headers={"Accept": "audio/midi"}).content
        assert http.post("/v1/attributions", content=cleaned).json()["input"]["source"] == "audio"
        assert http.post("/v1/features", content=WAV).status_code == 200

        score = midi_of((500 * n, 500 * n + 400, pitch, 64) for n, pitch in enumerate(SCALE))
        take = http.post("/v1/continuo/alignments", files={"score": score, "performance": WAV}).json()
        assert [round(2 * note["onset"]) for note in take["bass"]] == [1, 2, 3, 4, 5, 6, 7, 8]
        assert (transcribed(small), stored()) == (before + 1, files)

        quiet = encode(silence(1))  # which spares the network
        for _ in range(2):
            http.post("/v1/notes", content=quiet).raise_for_status()
        note_deletion(small.home)
        http.post("/v1/notes", content=quiet).raise_for_status()
        assert transcribed(small) == before + 3
    assert metric(small, "pianoprint_transcribed_audio_seconds_total") == pytest.approx(4.9 + 2, abs=0.01)
    server = assert_small(small)
    assert all(child.nice() > server.nice() for child in children(server))


def test_audio_without_piano_names_nobody(small):
    answer = small.http.post("/v1/attributions", content=encode(hiss(3), ".flac")).json()
    assert (answer["performer"], answer["confidence"]) == (None, "none")


def test_audio_in_a_corpus_is_transcribed_by_the_same_stage_whatever_its_length(small):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as corpus:
        corpus.writestr("Ada/scale.flac", encode(np.concatenate([SOUND, silence(MOST_SECONDS)]), ".flac"))
        for name in ("Ada/1.mid", "Ada/2.mid", "Bea/1.mid", "Bea/2.mid"):
            corpus.writestr(name, noodling(name))
    before = transcribed(small)
    response = small.http.put("/v1/corpora/taped", content=file.getvalue())
    assert response.status_code == 200, response.text
    assert transcribed(small) == before + 1
    assert_small(small)


def test_long_wav_is_refused_by_its_header(small):
    hour = 3600 * 44100 * 2
    head = b"RIFF\xff\xff\xff\xffWAVEfmt " + struct.pack("<IHHIIHH", 16, 1, 1, 44100, 88200, 2, 16)
    with begun(small, head + b"data" + struct.pack("<I", hour), 44 + hour) as connection:
        response = connection.getresponse()
        assert (response.status, b"POST /v1/transcriptions" in response.read()) == (413, True)


def test_busy_line_holds_up_no_midi_and_no_refusal_and_a_hangup_ends_the_work(small):
    long = encode(silence(MOST_SECONDS + 5), ".flac")
    assert refusal(small.http.post("/v1/features", content=long), 413)["cause"] == "needs-job"
    [child] = [each for each in children(psutil.Process(small.process.pid)) if "transcribe" in each.cmdline()]
    child.suspend()  # so that the file below is in hand for as long as the test needs
    flac = encode(SOUND, ".flac")
    with begun(small, flac, len(flac)) as waiting:
        until(lambda: metric(small, "pianoprint_transcriptions_in_hand") == 1)
        assert refusal(small.http.post("/v1/features", content=long), 413)["cause"] == "needs-job"
        with begun(small, flac[:99], len(flac)), begun(small, flac[:99], len(flac)):
            until(lambda: metric(small, "pianoprint_uploads_in_hand") == 3)
            response = small.http.post("/v1/cleanups", content=flac)
            assert (refusal(response, 503)["cause"], response.headers["retry-after"]) == ("overloaded", "10")
            assert small.http.post("/v1/attributions", content=noodling("meanwhile")).status_code == 200
        waiting.sock.shutdown(socket.SHUT_RDWR)
    until(lambda: transcribed(small, "cancelled") == 1 and not child.is_running())


def test_request_that_outlasts_the_shutdown_is_told_to_come_again(small):
    """It is the last to use the server."""
    with begun(small, WAV[:99], len(WAV)) as waiting:
        until(lambda: metric(small, "pianoprint_uploads_in_hand") == 1)
        small.process.terminate()
        until(lambda: not small.ready())
        small.process.send_signal(signal.SIGINT)  # which ends the wait for requests in hand
        response = waiting.getresponse()
        assert (response.status, response.headers["retry-after"]) == (503, "5")
        assert json.load(response)["cause"] == "stopping"


def test_idle_child_ends(monkeypatch, tmp_path):
    monkeypatch.setattr(transcriber_process, "IDLE_SECONDS", 0.05)
    (tmp_path / "cut.wav").write_bytes(WAV[:20])

    async def measure():
        measurer = transcriber_process.TranscriberProcess("measure", Settings(home=tmp_path))
        with (tmp_path / "cut.wav").open("rb") as audio, pytest.raises(InputError):
            await measurer.run(audio, MOST_SECONDS)
        [child] = children(psutil.Process())
        await asyncio.to_thread(until, lambda: not child.is_running())

    asyncio.run(measure())
