"""The ways in which users reach a feature. Each gives the cost of one piece of work on one input.

In a route or a command, {path} stands for the input, {score} for the score beside it, {size} for its size,
{job} for the last job of that size, and {fresh} for a number that has not been used before.
"""

import json
import os
import subprocess
import sys
import time
from collections import deque
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count
from multiprocessing import get_context
from pathlib import Path
from typing import Any, ClassVar, Protocol

import httpx

from benchmarks.costs import ROUNDS, Cost, cost
from benchmarks.serving import Server, follow, running_server

PIANOPRINT = str(Path(sys.executable).with_name("pianoprint"))
Sized = list[tuple[int, Path]]
_fresh = count(1_000_000)  # as an end in seconds, it is past every last note


class Bench(ExitStack):
    """What the rows of one part share: a server, started when it is first needed, and earlier jobs."""

    def __init__(self) -> None:
        super().__init__()
        self.jobs: dict[int, str] = {}

    @cached_property
    def server(self) -> Server:
        return self.enter_context(running_server())

    @cached_property
    def http(self) -> httpx.Client:
        return self.enter_context(self.server.client())

    def send(self, method: str, target: str, **body: Any) -> httpx.Response:
        if (response := self.http.request(method, target, **body)).is_error:
            raise RuntimeError(f"{method} {target} gave {response.status_code}: {response.text}")
        return response

    def filled(self, text: str, size: int, path: Path) -> str:
        score = path.with_suffix(".musicxml")
        return text.format(path=path, score=score, size=size, job=self.jobs.get(size), fresh=next(_fresh))


class Interface(Protocol):
    name: ClassVar[str]

    def costs(self, bench: Bench, inputs: Sized) -> list[Cost]: ...


@dataclass(frozen=True)
class Request:
    name: ClassVar[str] = "HTTP"
    method: str
    route: str
    cached: bool = False

    def costs(self, bench: Bench, inputs: Sized) -> list[Cost]:
        def measure(size: int, path: Path, rounds: int) -> Cost:
            data, lines = path.read_bytes(), count()

            def send() -> None:
                # Text is a new input once it has another empty line. MIDI is made new by its route.
                padding = b"\n" * (next(lines) + rounds)
                body: dict[str, Any] = {"content": data + padding * (path.suffix == ".txt")}
                if (score := path.with_suffix(".musicxml")).exists():
                    body = {"files": {"score": score.read_bytes() + padding, "performance": data}}
                target = bench.filled(self.route, size, path)
                response = bench.send(self.method, target, **({} if self.method == "GET" else body))
                if rounds > 1 and (response.headers.get("X-Cache") == "hit") != self.cached:
                    raise RuntimeError(f"{target} should {'' if self.cached else 'not '}have been cached.")

            return cost(bench.server.pid, send, rounds=rounds)

        bench.send("GET", "models")
        for size, path in inputs if self.cached else inputs[:1]:
            measure(size, path, rounds=1)  # loads the model, or fills the cache
        return [measure(size, path, ROUNDS) for size, path in inputs]


@dataclass(frozen=True)
class Job:
    """From sending it until it has succeeded. With `asked`, the input is a corpus that is stored first."""

    name: ClassVar[str] = "queue"
    route: str
    asked: Mapping[str, object] | None = None

    def costs(self, bench: Bench, inputs: Sized) -> list[Cost]:
        return [self._cost(bench, size, path) for size, path in inputs]

    def _cost(self, bench: Bench, size: int, path: Path) -> Cost:
        body: dict[str, Any] = {"content": path.read_bytes()}
        bench.send("GET", "models")
        if self.asked is not None:
            bench.send("PUT", f"corpora/{path.stem}", **body)
            body = {"json": {"corpus": path.stem, **self.asked}}

        def run() -> None:
            submitted = bench.send("POST", self.route, **body)
            deque(follow(bench.http, submitted, pause=0.1), 0)
            bench.jobs[size] = submitted.json()["id"]

        return cost(bench.server.pid, run)


@dataclass(frozen=True)
class Command:
    """From a cold start."""

    name: ClassVar[str] = "command"
    words: str
    rounds: int = 1

    def costs(self, bench: Bench, inputs: Sized) -> list[Cost]:
        return [
            sorted(self._cost(bench, *each) for _ in range(self.rounds))[self.rounds // 2] for each in inputs
        ]

    def _cost(self, bench: Bench, size: int, path: Path) -> Cost:
        command = [PIANOPRINT, *(bench.filled(word, size, path) for word in self.words.split())]
        said = list[bytes]()
        began = time.perf_counter()
        with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
            launch = time.perf_counter() - began
            seconds, peak = cost(process.pid, lambda: said.append(process.communicate()[1]))
        if process.returncode:
            raise RuntimeError(f"{' '.join(command)} failed: {said[0].decode()}")
        if self.words.startswith("batches run"):
            listing = subprocess.check_output([PIANOPRINT, "batches", "--format", "json"])
            bench.jobs[size] = json.loads(listing.splitlines()[0])["id"]
        return Cost(launch + seconds, peak)


@dataclass(frozen=True)
class Call:
    """In a new process, after one run to import and load. `prepare` gives the work for an input."""

    name: ClassVar[str] = "library"
    prepare: Callable[..., Callable[[], object]]
    options: Mapping[str, str] = field(default_factory=dict)

    def costs(self, bench: Bench, inputs: Sized) -> list[Cost]:
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            return process.submit(self._costs, inputs).result()

    def _costs(self, inputs: Sized) -> list[Cost]:
        self.prepare(*inputs[0], **self.options)()
        return [cost(os.getpid(), self.prepare(*each, **self.options), rounds=ROUNDS) for each in inputs]
