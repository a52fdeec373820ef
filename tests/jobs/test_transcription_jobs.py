"""The jobs that transcribe audio, on a real server with nothing else started."""

import hashlib
import io
import json
import wave
from contextlib import suppress

import av
import numpy as np
import psutil
import pytest
from watching import gone, running, sample, until

from pianoprint.audio.parts import PART_SECONDS
from pianoprint.performance.midi import read_midi
from tests import sounds
from tests.batches.archives import take, zipped
from tests.synthetic import play

pytestmark = pytest.mark.slow

MOST_BYTES, QUOTA = 30_000_000, 20_000_000
GAP = PART_SECONDS * 1.2  # of silence, which costs little and fills the first part


@pytest.fixture(scope="module")
def tapes(tmp_path_factory):
    return tmp_path_factory.mktemp("tapes")


@pytest.fixture(scope="module")
def site(start_server, tapes):
    limits = {"max_hours": 0.5, "max_audio_bytes": MOST_BYTES, "storage_bytes": QUOTA}
    return start_server(job_lease_seconds=3, archive_roots=str(tapes), **limits)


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


def test_a_tape_outlives_a_kill_holds_up_no_other_job_and_leaves_only_notes_and_a_copy(site):
    tape = sounds.encode(np.concatenate([sounds.silence(GAP), sounds.piano(6)]), ".flac")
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
    batch = site.http.post("/v1/batches", content=zipped({"take.mid": take(1)})).json()["id"]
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
    near = abs(played.onset[:, None] + GAP - notes.onset) < 0.05
    assert (near & (played.pitch[:, None] == notes.pitch)).any(axis=1).mean() > 0.7

    copy = site.http.get(result["audio"], headers=ana)
    assert copy.headers["content-type"] == "audio/ogg"
    with av.open(io.BytesIO(copy.content)) as container:
        assert container.duration / av.time_base == pytest.approx(GAP + 6, abs=0.1)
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


def test_a_folder_on_the_server_is_transcribed_heard_reviewed_and_made_a_corpus(site, tapes):
    sound = sounds.encode(sounds.piano(8), ".flac")
    listing = "file,pianist\na.wav,Art Tatum\ncopy.flac,Bill Evans\n"
    listing += "3.mid,Art Tatum\n4.mid,Bill Evans\n5.mid,Bill Evans\n"
    files = {"a.flac": sound, "copy.flac": sound, "list.csv": listing.encode(), "a.txt": b""}
    (folder := tapes / "box 1").mkdir()
    for name, content in (files | {f"{n}.mid": take(n, seconds=60) for n in (3, 4, 5)}).items():
        (folder / name).write_bytes(content)
    http = site.http
    assert http.get("/v1/batches").json()["archive_roots"] == [str(tapes)]
    guest, query = key(site, "Guest", "attribute"), {"folder": str(folder)}
    assert http.get("/v1/batches", headers=guest).json()["archive_roots"] == []
    assert http.post("/v1/batches", params=query, headers=guest).status_code == 403
    assert http.post("/v1/batches", params=query, content=b"zip").status_code == 422
    assert http.post("/v1/batches", params={"folder": str(tapes.parent)}).status_code == 422

    job = http.post("/v1/batches", params=query).json()
    assert job["queue"] == "transcription"
    when(site, job["id"], lambda record: record["state"] == "succeeded")
    batch = http.get(url := f"/v1/batches/{job['id']}").json()
    assert (batch["name"], batch["passed_over"][0]["files"]) == ("box 1", ["a.txt"])
    row = http.get(f"{url}/rows/1").json()
    assert (row["file"], row["has_audio"], row["same_as"]) == ("a.flac", True, [2])
    assert row["attribution"]["input"]["sha256"] == hashlib.sha256(sound).hexdigest()
    assert len(read_midi(http.get(f"{url}/rows/1/midi").content).performance) > 10
    for number in (1, 2):
        with av.open(io.BytesIO(http.get(f"{url}/rows/{number}/audio").content)) as copy:
            assert copy.duration / av.time_base == pytest.approx(8, abs=0.1)
    part = http.get(f"{url}/rows/1/audio", headers={"Range": "bytes=0-3"})
    assert (part.status_code, part.content, part.headers["content-type"]) == (206, b"OggS", "audio/ogg")
    assert json.loads(http.get(f"{url}/results").text.splitlines()[0])["input"]["source"] == "audio"

    for number in (1, 3, 4, 5):
        assert http.put(f"{url}/rows/{number}/decision", json={"action": "kept"}).is_success
    made = http.post(f"{url}/corpus", json={"name": "tapes"})
    assert made.is_success, made.text  # Art Tatum needs the audio's row to have two recordings
    assert "left out" not in made.text
    assert http.delete(f"{url}/files").is_success
    assert http.get(f"{url}/rows/1/audio").status_code == 404
    assert (folder / "a.flac").read_bytes() == sound


def test_cancelling_stops_the_work_and_deletes_the_upload(site):
    tape = sounds.encode(np.tile(sounds.piano(6), 5))
    job = site.http.post("/v1/transcriptions", files={"file": tape}).json()["id"]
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
