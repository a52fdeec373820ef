"""A real `pianoprint serve` to time, with the default settings and a home of its own."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from tempfile import NamedTemporaryFile, TemporaryDirectory
from typing import Any

import httpx
import psutil

from pianoprint.archive.access.owner import make_owner_key


@dataclass(frozen=True)
class Reply:
    seconds: float
    cache: str | None
    body: Any


@dataclass(frozen=True)
class Server:
    pid: int
    port: int
    key: str

    def request(self, method: str, target: str, body: bytes | None = None) -> Reply:
        """Timed as a client sees it: from opening a new connection to the answer's last byte."""
        began = time.perf_counter()
        with closing(HTTPConnection("127.0.0.1", self.port)) as connection:
            connection.request(method, target, body, {"Authorization": f"Bearer {self.key}"})
            response = connection.getresponse()
            content = response.read()
        seconds = time.perf_counter() - began
        if response.status != 200:
            raise SystemExit(f"{method} {target} gave {response.status}: {content.decode()}")
        return Reply(seconds, response.getheader("X-Cache"), json.loads(content))

    def client(self) -> httpx.Client:
        return client(f"http://127.0.0.1:{self.port}/v1", self.key)


def client(url: str, key: str, *, timeout: float = 600) -> httpx.Client:
    headers = {"Authorization": f"Bearer {key}"}
    return httpx.Client(base_url=url, headers=headers, timeout=timeout, trust_env=False)


def follow(http: httpx.Client, submitted: httpx.Response, *, pause: float) -> Iterator[dict[str, Any]]:
    """The job at each look, until it has succeeded."""
    job = submitted.raise_for_status().json()
    while not job["ended"]:
        time.sleep(pause)
        yield (job := http.get(f"jobs/{job['id']}").raise_for_status().json())
    if job["state"] != "succeeded":
        raise RuntimeError(f"The {job['kind']} job {job['state']}: {job['error']}")


@contextmanager
def running_server() -> Iterator[Server]:
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PIANOPRINT_")}
    command = [str(Path(sys.executable).with_name("pianoprint")), "serve", "--port", "0"]
    with (
        TemporaryDirectory() as home,
        # Not a pipe: that would fill, and the server would stop at its next line.
        NamedTemporaryFile() as log,
        subprocess.Popen(command, env=environment | {"PIANOPRINT_HOME": home}, stderr=log) as process,
    ):
        try:
            while not (port := re.search(rb"127\.0\.0\.1:(\d+)\D", said := Path(log.name).read_bytes())):
                if process.poll() is not None:
                    raise SystemExit(f"The server did not start: {said.decode()}")
                time.sleep(0.02)
            server = Server(process.pid, int(port[1]), make_owner_key(Path(home)))
            server.request("GET", "/v1/models")
            for _ in range(20):  # the job worker is still starting, on one of the cores
                if psutil.cpu_percent(1) < 15:
                    break
            yield server
        finally:
            process.terminate()
