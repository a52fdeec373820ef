"""The pipeline of a gateway whose stages are services. It passes the notes on without reading them."""

import asyncio
import logging
import os
from collections.abc import AsyncIterator, Callable
from dataclasses import replace
from itertools import count
from typing import IO, Any

import aiohttp

from pianoprint.logs import request_id
from pianoprint.settings import PREFIX, Settings
from pianoprint_services.rpc.messages import Call, Fault, Reply, WireError, split
from pianoprint_services.rpc.work import Answer, AudioWork, FileWork, Lookup, Notes, RecordingWork, Work
from pianoprint_services.runtime.cache import RELEASE
from pianoprint_services.runtime.circuit_breaker import CircuitBreaker
from pianoprint_services.runtime.executors import LARGE_FILE, LargeFileQueue
from pianoprint_services.runtime.metrics import SERVICE_CALLS
from pianoprint_services.runtime.problems import INPUT_ERRORS, RefusalError
from pianoprint_services.runtime.queries import Span

LARGE_AT_ONCE = 2  # each is held in memory on its way through; with two, one is cleaned while one is heard
CONNECT_SECONDS = 2
IDLE_SECONDS = 30  # well inside the services' own keep-alive, so the gateway is the one to hang up
# Kubernetes balances connections, not requests, so a new replica gets work only as connections are renewed.
CALLS_TO_RENEWAL = 100

log = logging.getLogger(__name__)


class Remote:
    def __init__(self, settings: Settings) -> None:
        self._services = {name: Service(name, url, settings) for name, url in settings.service_urls().items()}
        self._large = LargeFileQueue(settings, at_once=LARGE_AT_ONCE)

    async def on_recording(
        self, work: RecordingWork, midi: Callable[[], bytes], span: Span, *, large: bool
    ) -> Answer:
        async with self._large.turn(large):
            file = await asyncio.to_thread(midi) if large else midi()
            if work.service == "cleanup":
                return await self._services["cleanup"].call(work, file, span)
            notes = await self._services["cleanup"].call(Notes(), file, span)
            answer = await self._services[work.service].call(work, notes.body)
            return replace(answer, cacheable=notes.cacheable and answer.cacheable)

    async def on_file(self, work: FileWork, file: Callable[[], bytes], *, large: bool) -> Answer:
        service = self._service(work)
        async with self._large.turn(large):
            return await service.call(work, await asyncio.to_thread(file) if large else file())

    async def on_audio(self, work: AudioWork, audio: IO[bytes]) -> Answer:
        return await self._service(work).call(work, audio)

    async def look_up(self, work: Lookup) -> Answer:
        return await self._service(work).call(work)

    def _service(self, work: Work) -> "Service":
        if work.service not in self._services:
            advice = f"Its operator can start one and set {PREFIX}{work.service.upper()}_URL."
            raise RefusalError(503, "no-service", f"This cluster has no {work.service} service. {advice}")
        return self._services[work.service]

    async def close(self) -> None:
        for service in self._services.values():
            await service.close()


class Service:
    """One service, behind whatever spreads the calls over its replicas. For the event loop only."""

    def __init__(self, name: str, url: str, settings: Settings) -> None:
        self._name, self._url, self._timeout = name, url, settings.service_timeout
        self._token = settings.service_token
        self._sessions: dict[bool, aiohttp.ClientSession] = {}
        self._calls = count(1)
        self._breaker = CircuitBreaker()
        self._failing = False
        self._outcomes = {kind: SERVICE_CALLS.labels(name, kind) for kind in ("ok", "refused", "failed")}

    async def call(self, work: Work, payload: bytes | IO[bytes] = b"", span: Span | None = None) -> Answer:
        if self._breaker.is_open():
            raise self._unavailable("it is silent")
        head = Call(options=dict(work), **dict(span or Span())).line()
        try:
            try:
                message = await self._post(work.name(), head, payload)
            except (aiohttp.ClientError, OSError) as error:
                if isinstance(error, TimeoutError) and not isinstance(error, aiohttp.ConnectionTimeoutError):
                    raise
                # Not from the pool, whose other connections may lead to the same dead replica.
                message = await self._post(work.name(), head, payload, pooled=False)
            reply, body = split(message, Reply)
        except TimeoutError:
            self._breaker.failed()  # so that the next clients are refused without this wait
            raise self._unavailable("it is silent") from None
        except (aiohttp.ClientError, OSError, WireError) as error:
            self._breaker.close()
            raise self._unavailable(f"{type(error).__name__}: {error}") from None
        self._breaker.close()
        if reply.fault:
            raise self._error(reply.fault)
        if self._failing:
            self._failing = False
            log.info("The %s service is back.", self._name)
        self._outcomes["ok"].inc()
        # Halfway through an upgrade, another release's answer must not be kept under this one's key.
        return Answer(bytes(body), reply.model, cacheable=reply.release == RELEASE)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    async def _post(
        self, name: str, head: bytes, payload: bytes | IO[bytes], *, pooled: bool = True
    ) -> bytearray:
        data: bytes | AsyncIterator[bytes | memoryview]
        if isinstance(payload, bytes):
            size = len(payload)
            data = head + payload if size <= LARGE_FILE else _pieces(head, payload)
        else:
            size = payload.seek(0, os.SEEK_END)
            data = _pieces_of_file(head, payload, size)
        headers = {"Content-Length": str(len(head) + size)}
        if identifier := request_id.get():
            headers["X-Request-Id"] = identifier
        if next(self._calls) % CALLS_TO_RENEWAL == 0:
            headers["Connection"] = "close"
        message, clock = bytearray(), asyncio.get_running_loop().time
        async with (
            asyncio.timeout(self._timeout) as silence,
            self._session(pooled).post(
                f"{self._url}/work/{name}", data=data, headers=headers, allow_redirects=False
            ) as response,
        ):
            async for chunk in response.content.iter_any():
                message += chunk
                silence.reschedule(clock() + self._timeout)
        return message

    def _session(self, pooled: bool) -> aiohttp.ClientSession:
        if pooled not in self._sessions:
            keeping: dict[str, Any] = {"keepalive_timeout": IDLE_SECONDS} if pooled else {"force_close": True}
            self._sessions[pooled] = aiohttp.ClientSession(
                connector=aiohttp.TCPConnector(limit=0, **keeping),
                timeout=aiohttp.ClientTimeout(connect=CONNECT_SECONDS),
                headers={"Authorization": f"Bearer {self._token.get_secret_value()}"} if self._token else {},
                cookie_jar=aiohttp.DummyCookieJar(),
                skip_auto_headers=("Accept", "Accept-Encoding", "User-Agent"),
            )
        return self._sessions[pooled]

    def _error(self, fault: Fault) -> Exception:
        """What the stage would have raised in this process."""
        if fault.cause in ("token", "wire"):  # the operator's to put right, not the client's
            return self._unavailable(fault.detail)
        self._outcomes["refused" if fault.status in INPUT_ERRORS else "failed"].inc()
        if fault.status in INPUT_ERRORS:
            return INPUT_ERRORS[fault.status](fault.detail, fault.cause)
        headers = {"Retry-After": fault.retry_after} if fault.status == 503 else None
        return RefusalError(fault.status, fault.cause, fault.detail, headers)

    def _unavailable(self, why: str) -> RefusalError:
        self._outcomes["failed"].inc()
        if not self._failing:
            self._failing = True
            log.warning("The %s service at %s cannot be used: %s", self._name, self._url, why)
        detail = f"The {self._name} service is not answering. Try again in a moment."
        return RefusalError(503, "service-down", detail, {"Retry-After": "2"})


async def _pieces(head: bytes, payload: bytes) -> AsyncIterator[bytes | memoryview]:
    """Written whole, a large payload would be copied once to join it and again into the socket's buffer."""
    yield head
    for first in range(0, len(payload), LARGE_FILE):
        yield memoryview(payload)[first : first + LARGE_FILE]


async def _pieces_of_file(head: bytes, file: IO[bytes], size: int) -> AsyncIterator[bytes]:
    """By position, since a failed call may still be reading when it is made again."""
    yield head
    descriptor = file.fileno()
    file.flush()
    for first in range(0, size, LARGE_FILE):
        yield await asyncio.to_thread(os.pread, descriptor, LARGE_FILE, first)
