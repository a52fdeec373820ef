"""Real servers, workers, Redis and PostgreSQL, killed in mid-job."""

import errno
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec

import psutil
import pytest
from watching import ENDLESS, Watched, gone, running, sample, until, upload

from pianoprint.settings import Settings

LEASE = 3
needs_torch = pytest.mark.skipif(not find_spec("torch"), reason="torch is not installed")


def attribute(server, players, **options):
    midi = (players / "Player 1" / "take 0.mid").read_bytes()
    return server.http.post("/v1/attributions", content=midi, params=options).raise_for_status().json()


def losses(record):
    return record["curves"].get("loss", [])


@contextmanager
def resuming(job):
    """Wait for a checkpoint, let the block crash something, and check that the work goes on from there."""

    def checkpoints():
        found = (job.server.home / "work").rglob("*.checkpoint")
        return {path.name: path.stat().st_mtime for path in found}

    # An attempt that started over would first report a point near the first of these, and drop the rest.
    behind = losses(job.when(lambda record: len(losses(record)) >= 3))
    written = checkpoints()
    until(lambda: checkpoints() != written)
    attempt = job.record()["attempt"]
    work = [psutil.Process(pid) for pid in psutil.pids() if job.id in " ".join(command_of(pid))]
    yield
    gone(work)
    known = losses(job.when(lambda record: record["attempt"] == attempt + 1, 60))
    resumed = job.when(lambda record: losses(record) != known)
    assert losses(resumed)[: len(behind)] == behind


def command_of(pid):
    try:
        return psutil.Process(pid).cmdline()
    except psutil.Error:
        return []


@pytest.fixture(scope="module")
def alone(start_server, players):
    """A server with nothing else started."""
    server = start_server(job_lease_seconds=LEASE)
    upload(server, players)
    return server


@needs_torch
def test_without_redis_training_outlives_its_worker_and_server_then_is_cancelled(alone, players):
    job = Watched(alone, "endless", **ENDLESS)
    with resuming(job):
        [worker] = running(alone.process, "worker")
        worker.kill()
    with resuming(job):
        family = psutil.Process(alone.process.pid).children(recursive=True)
        [worker] = running(alone.process, "worker")
        worker.suspend()  # so that it cannot hand the job back when it sees the server go
        alone.kill()
        worker.kill()
        gone(family)
        alone.start()
    assert sample(alone, "pianoprint_job_resumptions_total") == 2

    work = running(alone.process, "runner")
    assert work[0].nice() > psutil.Process(alone.process.pid).nice()
    assert work[0].environ()["CUDA_VISIBLE_DEVICES"] == ""
    assert attribute(alone, players)["ranking"]
    assert alone.http.delete(job.url).json()["cancel_requested"]
    job.ended("cancelled", 5)
    gone(work)
    assert alone.http.get("/v1/models/endless").status_code == 404


def test_without_redis_a_job_outlives_the_server_and_its_model_is_served_at_once(alone, players):
    job = Watched(alone, "mine")
    job.when(lambda record: record["stage"])
    family = psutil.Process(alone.process.pid).children(recursive=True)
    alone.kill()
    gone(family)
    alone.start()
    version = job.published_once()
    assert job.record()["attempt"] == 2
    answer = attribute(alone, players, model="mine")
    assert (answer["model"]["version"], answer["ranking"][0]["performer"]) == (version, "Player 1")
    assert alone.http.delete(job.url).status_code == 409
    assert sample(alone, "pianoprint_jobs_total", kind="training", outcome="succeeded") == 1
    assert sample(alone, "pianoprint_job_wait_seconds_count", queue="cpu") >= 1


@pytest.fixture
def cluster(start_server, redis_server, postgres, players):
    """A server without a worker, on Redis and PostgreSQL, and what starts a worker for it."""
    shared = {
        "redis_url": redis_server.url,
        "database_url": postgres.new_database(),
        "job_lease_seconds": LEASE,
    }
    server = start_server(serve_worker=False, **shared)
    upload(server, players)

    def start_worker(queue):
        command = [sys.executable, "-m", "pianoprint_services.cli", "worker", "--queue", queue]
        worker = subprocess.Popen(command, env=os.environ | Settings(home=server.home, **shared).variables())
        workers.callback(worker.wait)
        workers.callback(worker.kill)
        return worker

    with ExitStack() as workers:
        yield server, start_worker


@needs_torch
def test_with_redis_training_outlives_everything_and_publishes_once(cluster, redis_server, postgres, players):
    server, start_worker = cluster
    worker = start_worker("cpu")
    elsewhere = Watched(server, "elsewhere", queue="gpu", **ENDLESS)
    job = Watched(server, "deep", recipe="network", options={"steps": 120, "batch": 2})

    before = len(losses(job.when(losses)))
    redis_server.kill()
    postgres.kill()
    assert server.http.get(job.url).status_code == 503
    assert sample(server, "pianoprint_job_records_up") == 0
    assert attribute(server, players)["ranking"]
    postgres.start()
    assert job.when(lambda record: len(losses(record)) > before)["attempt"] == 1

    with resuming(job):
        worker.kill()
        server.kill()
        worker = start_worker("cpu")
        server.start()
        job.when(lambda record: "cannot reach Redis" in (record["notice"] or ""))
        late = Watched(server, "late", recipe="enrol")
        redis_server.start()
    assert job.published_once() == attribute(server, players, model="deep")["model"]["version"]
    late.published_once()

    assert "No GPU worker" in elsewhere.record()["notice"]
    redis_server.kill()  # which loses the job's message
    redis_server.start()
    gpu_worker = start_worker("gpu")
    work = until(lambda: running(gpu_worker, "runner"))
    assert work[0].environ().get("CUDA_VISIBLE_DEVICES") == os.environ.get("CUDA_VISIBLE_DEVICES")
    assert work[0].environ()["PIANOPRINT_REDIS_URL"] == ""
    server.http.delete(elsewhere.url).raise_for_status()
    elsewhere.ended("cancelled", 5)
    gone(work)
    worker.terminate()
    assert worker.wait(10) == 0


@pytest.fixture
def small_disk(tmp_path):
    mount = ["mount", "-t", "tmpfs", "-o", "size=64m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("a small tmpfs cannot be mounted here")
    yield tmp_path
    subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_full_disk_fails_the_job_clearly_and_leaves_no_model(small_disk, start_server, players):
    server = start_server(home=small_disk / "home", job_lease_seconds=LEASE)
    upload(server, players)
    job = Watched(server, "mine")
    job.when(lambda record: record["stage"])
    with (small_disk / "filler").open("wb", buffering=0) as filler, pytest.raises(OSError) as full:
        while True:
            filler.write(bytes(2**16))
    assert full.value.errno == errno.ENOSPC
    failed = job.ended("failed")
    assert (failed["cause"], failed["error"][:16]) == ("disk-full", "The disk is full")
    assert server.http.get("/v1/models/mine").status_code == 404
    # A job that is stopped while it publishes leaves a draft, which is swept later.
    assert [path for path in server.home.rglob("manifest.json") if "scratch" not in path.parts] == []

    response = server.http.put("/v1/corpora/more", content=bytes(2**24))
    assert (response.status_code, response.json()["cause"]) == (507, "disk-full")
    assert attribute(server, players)["ranking"]
    (small_disk / "filler").unlink()
    Watched(server, "mine", recipe="enrol").published_once()
    server.kill()
