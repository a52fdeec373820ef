"""Clients that each send a request as soon as the last is answered.

They share the cores with what they measure, so they are coroutines on bare sockets and compare bytes.
"""

import asyncio
import random
import threading
import time
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple, Self

import uvloop
from httptools import HttpResponseParser

from benchmarks.load_mix import Case, Mix
from deploy.local.processes import HOST

CLIENTS = 32
PATIENCE = 60  # seconds for one answer
PAUSE = 0.2  # seconds after a failure
NO_ANSWER = 0  # the status of a refused, broken or silent connection


class Outcome(NamedTuple):
    began: float
    seconds: float
    kind: str
    status: int
    right: bool
    cached: bool
    retry_after: bool

    @property
    def unavailable(self) -> bool:
        return self.status in (NO_ANSWER, 429) or self.status >= 500

    @property
    def wrong(self) -> bool:
        return not self.right and not self.unavailable


def statuses(outcomes: Sequence[Outcome]) -> str:
    counts = sorted(Counter(outcome.status for outcome in outcomes).items())
    return ", ".join(f"{status or 'no answer'}: {count:,}" for status, count in counts)


class _Response:
    def __init__(self) -> None:
        self.parser = HttpResponseParser(self)  # type: ignore[arg-type, unused-ignore]
        self.headers: dict[bytes, bytes] = {}
        self.body = b""
        self.complete = False

    def on_header(self, name: bytes, value: bytes) -> None:
        self.headers[name.lower()] = value

    def on_body(self, body: bytes) -> None:
        self.body += body

    def on_message_complete(self) -> None:
        self.complete = True


class _Connection:
    def __init__(self, port: int, key: str) -> None:
        self._port = port
        self._headers = f"Host: {HOST}:{port}\r\nAuthorization: Bearer {key}\r\n"
        self._streams: tuple[asyncio.StreamReader, asyncio.StreamWriter] | None = None

    async def post(self, case: Case, midi: bytes) -> _Response:
        reader, writer = self._streams = self._streams or await asyncio.open_connection(HOST, self._port)
        accept = "audio/midi" if case.kind == "cleanup" else "application/json"
        head = f"POST {case.route} HTTP/1.1\r\n{self._headers}Accept: {accept}\r\n"
        if reader.at_eof() or writer.is_closing():
            raise ConnectionResetError
        writer.write(f"{head}Content-Length: {len(midi)}\r\n\r\n".encode() + midi)
        response = _Response()
        while not response.complete:
            if not (data := await reader.read(2**18)):
                raise ConnectionResetError
            response.parser.feed_data(data)
        if response.headers.get(b"connection") == b"close":
            self.close()
        return response

    def close(self) -> None:
        if self._streams:
            self._streams[1].close()
        self._streams = None


class Clients:
    """Runs while entered. Each client takes the gateways in turn, dead or alive."""

    def __init__(self, ports: Sequence[int], key: str, mix: Mix) -> None:
        self.outcomes: list[Outcome] = []
        self.first_wrong = ""
        self._ports, self._key, self._mix = ports, key, mix
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=lambda: uvloop.run(self._run()), daemon=True)
        self._finished = False

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._stopping.set()
        self._thread.join()
        if not self._finished:
            raise SystemExit("The clients broke down, so this run shows nothing.")

    def since(self, moment: float) -> list[Outcome]:
        return [outcome for outcome in self.outcomes if outcome.began >= moment]

    async def _run(self) -> None:
        await asyncio.gather(*(self._client(number) for number in range(CLIENTS)))
        self._finished = True

    async def _client(self, turn: int) -> None:
        rng = random.Random(turn)
        connections = [_Connection(port, self._key) for port in self._ports]
        while not self._stopping.is_set():
            turn += 1
            outcome = await self._ask(connections[turn % len(connections)], self._mix.draw(rng))
            self.outcomes.append(outcome)
            if outcome.unavailable:
                await asyncio.sleep(PAUSE)
        for connection in connections:
            connection.close()

    async def _ask(self, connection: _Connection, case: Case) -> Outcome:
        midi, began = case.upload(), time.monotonic()
        try:
            async with asyncio.timeout(PATIENCE):
                response = await connection.post(case, midi)
        except OSError:
            connection.close()
            return Outcome(began, time.monotonic() - began, case.kind, NO_ANSWER, False, False, False)
        seconds, status = time.monotonic() - began, response.parser.get_status_code()
        right = case.is_right(midi, status, response.body)
        cached, retry_after = response.headers.get(b"x-cache") == b"hit", b"retry-after" in response.headers
        outcome = Outcome(began, seconds, case.kind, status, right, cached, retry_after)
        if outcome.wrong and not self.first_wrong:
            self.first_wrong = f"{case.kind} gave {status} {response.body[:300]!r}, not {case.answer[:300]!r}"
        return outcome
