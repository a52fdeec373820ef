"""Submit jobs to a real server, and watch them and their processes."""

import io
import time
from contextlib import suppress
from zipfile import ZipFile

import psutil
import pytest
from prometheus_client.parser import text_string_to_metric_families

from pianoprint.store.registry import Registry

ENDLESS = {"recipe": "network", "options": {"steps": 100_000, "batch": 2}}


def until(look, seconds=90):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        if found := look():
            return found
        time.sleep(0.05)
    pytest.fail(f"not so after {seconds} s")


def upload(server, corpus):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        for path in corpus.rglob("*.mid"):
            archive.write(path, path.relative_to(corpus))
    server.http.put("/v1/corpora/players", content=packed.getvalue()).raise_for_status()


class Watched:
    """A job, submitted on the corpus "players"."""

    def __init__(self, server, name, **fields):
        self.server, self.name = server, name
        response = server.http.post("/v1/training-jobs", json={"corpus": "players", "name": name, **fields})
        assert response.status_code == 202, response.text
        self.url, self.id = response.headers["location"], response.json()["id"]

    def record(self):
        return self.server.http.get(self.url).raise_for_status().json()

    def log(self):
        return self.server.http.get(f"{self.url}/log").text

    def when(self, condition, seconds=90):
        def look():
            job = self.record()
            assert condition(job) or not job["ended"], self.log()
            return condition(job) and job

        return until(look, seconds)

    def ended(self, state, seconds=90):
        job = self.when(lambda job: job["state"] == state, seconds)
        until(lambda: not (self.server.home / "work" / self.id).exists(), 10)
        return job

    def published_once(self):
        version = self.ended("succeeded", 240)["result"]["version"]
        events = Registry(self.server.home).history(self.name).changes
        assert [(event.action, event.version) for event in events] == [("published", version)]
        return version


def running(parent, module):
    """The descendants of a process that run this module of the queue."""
    found = []
    for child in psutil.Process(parent.pid).children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if f"pianoprint_workers.queue.{module}" in child.cmdline():
                found.append(child)
    return found


def gone(processes):
    def lives(process):
        with suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    assert processes
    until(lambda: not any(map(lives, processes)), 5)


def sample(server, name, **labels):
    families = text_string_to_metric_families(server.http.get("/metrics").text)
    [value] = [s.value for family in families for s in family.samples if (s.name, s.labels) == (name, labels)]
    return value
