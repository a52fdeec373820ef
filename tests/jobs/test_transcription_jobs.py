"""Long audio as a job, on a real server with nothing else started."""

import hashlib
import io
import wave
from contextlib import suppress
from zipfile import ZipFile

import av
import numpy as np
import psutil
import pytest
from watching import gone, running, sample, until

from pianoprint.audio.parts import PART_SECONDS
from pianoprint.performance.midi import read_midi
from tests import sounds
from tests.synthetic import play

pytestmark = pytest.mark.slow

MOST_BYTES, QUOTA = 30_000_000, 20_000_000
GAP = PART_SECONDS * 1.2  # of silence, which costs little and puts the two passages in different parts


@pytest.fixture(scope="module")
def site(start_server):
    return start_server(job_lease_seconds=3, max_hours=0.5, max_audio_bytes=MOST_BYTES, storage_bytes=QUOTA)


def key(site, name, scope):
    made = site.http.post("/v1/keys", json={"name": name, "scopes": [scope]}).json()
    return {"Authorization": f"Bearer {made['key']}"}


def when(site, job, condition):
    def look():
        record = site.http.get(f"/v1/jobs/{job}").json()
        assert condition(record) or not record["ended"], site.http.get(f"/v1/jobs/{job}/log").text
        return condition(record) and record

    return until(look, 180)


def stored(site):
    """Every file that came of audio."""
    found = (path for folder in site.home.glob("transcription*") for path in folder.rglob("*"))
    return sorted(path.name for path in found if path.is_file() and "lock" not in path.name)


@pytest.mark.parametrize(
    ("body", "status", "says"),
    [
        (lambda: b"", 422, "empty"),
        (lambda: b"%PDF-1.7" + bytes(1000), 422, "not audio"),
        (lambda: b"%PDF-1.7" + bytes(1_000_000), 422, "not audio"),
        (lambda: b"MThd" + bytes(1000), 422, "needs no transcription"),
        (lambda: b"RIFF\0\0\0\0WAVE" + bytes(1000), 422, "damaged"),
        (lambda: sounds.encode(sounds.silence(1), rate=8000) + bytes(QUOTA), 507, "quota"),
        (lambda: b"fLaC" + bytes(MOST_BYTES), 413, "PIANOPRINT_MAX_AUDIO_BYTES"),
        (lambda: slow_wav(1900), 413, "lasts 31:40"),
    ],
)
def test_what_cannot_be_transcribed_is_refused_at_once_and_leaves_nothing(site, body, status, says):
    response = site.http.post("/v1/transcriptions", content=body())
    assert (response.status_code, says in response.text) == (status, True), response.text
    assert site.http.get("/v1/jobs").json()["jobs"] == stored(site) == []


def slow_wav(seconds):
    with wave.open(file := io.BytesIO(), "wb") as wav:
        wav.setparams((1, 1, 8000, 0, "NONE", ""))
        wav.writeframes(bytes(8000 * seconds))
    return file.getvalue()


def test_a_tape_outlives_a_kill_holds_up_no_other_job_and_leaves_only_notes_and_a_copy(site, players):
    music = sounds.piano(6)
    tape = sounds.encode(np.concatenate([music, sounds.silence(GAP), music]), ".flac")
    ana, ben = key(site, "Ana", "attribute"), key(site, "Ben", "attribute")
    until(lambda: sample(site, "pianoprint_workers", queue="transcription") == 1)
    [idle] = running(site.process, "worker")

    def submit():
        headers = ana | {"Idempotency-Key": "side a"}
        return site.http.post("/v1/transcriptions?name=side a", content=tape, headers=headers).json()

    job = submit()
    assert (job["queue"], job["notice"], job["request"]["name"]) == ("transcription", None, "side a")
    job = job["id"]
    assert submit()["id"] == job
    address = f"/v1/transcriptions/{job}"
    assert site.http.get(f"{address}/midi").status_code == site.http.delete(address).status_code == 409

    until(lambda: parts(site), 180)
    [runner] = running(site.process, "runner")
    runner.suspend()  # as good as a tape of hours
    finished = parts(site)
    assert site.http.get("/v1/storage").json()["total"] >= len(tape)
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.write(players / "Player 1" / "take 0.mid", "take.mid")
    batch = site.http.post("/v1/batches", content=packed.getvalue()).json()["id"]
    when(site, batch, lambda record: record["state"] == "succeeded")
    runner.kill()

    def resumed():
        """No finished part is written again."""
        assert all(finished.get(path, written) == written for path, written in parts(site).items())
        return (record := site.http.get(f"/v1/jobs/{job}").json())["ended"] and record

    record = until(resumed, 180)
    assert (record["state"], record["attempt"]) == ("succeeded", 2), record
    result = record["result"]
    assert result["origin"]["sha256"] == hashlib.sha256(tape).hexdigest()
    notes = read_midi(site.http.get(result["midi"], headers=ana).content).performance
    assert len(notes) == result["notes"]
    played = play(0, 0, seconds=6)
    for start in (0, 6 + GAP):
        near = abs(played.onset[:, None] + start - notes.onset) < 0.05
        assert (near & (played.pitch[:, None] == notes.pitch)).any(axis=1).mean() > 0.7

    copy = site.http.get(result["audio"], headers=ana)
    assert copy.headers["content-type"] == "audio/ogg"
    with av.open(io.BytesIO(copy.content)) as container:
        assert container.duration / av.time_base == pytest.approx(12 + GAP, abs=0.1)
    piece = site.http.get(result["audio"], headers=ana | {"Range": "bytes=100-199"})
    assert (piece.status_code, piece.content) == (206, copy.content[100:200])
    assert site.http.get(result["midi"], headers=ben).status_code == 404
    assert site.http.delete(address, headers=ben).status_code == 404
    assert site.http.get(f"/v1/transcriptions/{batch}/midi").status_code == 404

    until(lambda: "upload" not in stored(site))
    assert site.http.delete(address, headers=ana).status_code == 204
    assert stored(site) == []
    until(lambda: running(site.process, "worker") == [idle])


def parts(site):
    with suppress(FileNotFoundError):
        return {path: path.stat().st_ino for path in site.home.glob("transcriptions/*.0.json")}
    return {}


def test_cancelling_stops_the_work_and_deletes_the_upload(site):
    job = site.http.post("/v1/transcriptions", files={"file": sounds.encode(sounds.piano(20))}).json()["id"]
    when(site, job, lambda record: record["stage"])
    work = running(site.process, "runner")
    site.http.delete(f"/v1/jobs/{job}").raise_for_status()
    when(site, job, lambda record: record["state"] == "cancelled")
    gone(work)
    until(lambda: "upload" not in stored(site))
    assert "cancelled" in site.http.get(f"/v1/transcriptions/{job}/audio").json()["detail"]

    family = psutil.Process(site.process.pid).children(recursive=True)
    site.kill()
    gone(family)
