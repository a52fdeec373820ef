"""The HTTP side of a stage that runs as a service: its work, its probes and its metrics."""

import asyncio
import hmac
import logging
from collections.abc import AsyncIterator
from tempfile import TemporaryFile
from typing import TypeVar

from prometheus_client import CONTENT_TYPE_LATEST
from pydantic import ValidationError
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from pianoprint.errors import InputError
from pianoprint.io.disk import DiskFullError, saving
from pianoprint_services.rpc.messages import (
    BEAT,
    BEAT_SECONDS,
    LONGEST_LINE,
    Bytes,
    Call,
    Fault,
    Reply,
    WireError,
    split,
    unreadable,
)
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, AudioWork, FileWork, Lookup, RecordingWork, Work
from pianoprint_services.runtime.cache import RELEASE
from pianoprint_services.runtime.capacity import RequestLimit, audio_limit
from pianoprint_services.runtime.executors import Executors
from pianoprint_services.runtime.guard import Guard
from pianoprint_services.runtime.hangup import chunks, until_hangup
from pianoprint_services.runtime.metrics import exposition
from pianoprint_services.runtime.problems import CRASHED, RefusalError, status_of
from pianoprint_services.runtime.request_id import RequestId

Kind = TypeVar("Kind", bound=Work)
log = logging.getLogger(__name__)


def stage_app(stage: Stage) -> ASGIApp:
    router = Router(
        [
            Route("/work/{name}", _WorkEndpoint(stage), methods=["POST"]),
            Route("/livez", _ok),
            Route("/readyz", _ok),  # the port opens only once the stage has started
            Route("/metrics", lambda _: Response(exposition(), media_type=CONTENT_TYPE_LATEST)),
        ],
        redirect_slashes=False,
    )
    # With no token the service is on loopback, where a page in a browser could still reach it.
    return RequestId(router if stage.settings.service_token else Guard(router))


async def _ok(_: Request) -> Response:
    return PlainTextResponse("ok\n")


class _WorkEndpoint:
    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._works = {kind.name(): kind for kind in stage.works}
        self._files, self._executors = RequestLimit("files", retry_after=1), Executors(stage.settings)
        self._audio = audio_limit()
        token = stage.settings.service_token
        self._credentials = f"Bearer {token.get_secret_value()}".encode() if token else None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """A slow reply starts with beats, so its status is 200 whatever follows. The first line decides."""

        async def start(status: int, headers: dict[bytes, bytes]) -> None:
            headers[b"content-type"] = b"application/octet-stream"
            await send({"type": "http.response.start", "status": status, "headers": list(headers.items())})

        async def write(body: bytes, *, more: bool = True) -> None:
            await send({"type": "http.response.body", "body": body, "more_body": more})

        task = asyncio.create_task(self._reply(Request(scope, receive)))
        try:
            quick, _ = await asyncio.wait([task], timeout=BEAT_SECONDS)
            if not quick:
                await start(200, {})
            while not task.done():
                await write(BEAT)
                await asyncio.wait([task], timeout=BEAT_SECONDS)
        finally:
            task.cancel()
        reply, body = task.result()
        line = reply.line()
        if quick:
            status = reply.fault.status if reply.fault else 200
            headers = {b"content-length": b"%d" % (len(line) + len(body))}
            if reply.fault and status == 503:
                headers[b"retry-after"] = reply.fault.retry_after.encode()
            await start(status, headers)
        await write(line)
        await write(body, more=False)

    async def _reply(self, request: Request) -> tuple[Reply, bytes]:
        try:
            answer = await self._answer(request)
            return Reply(release=RELEASE, model=answer.model), answer.body
        except InputError as error:
            fault = Fault(status=status_of(error), cause=error.cause, detail=str(error))
        except RefusalError as error:
            wait = (error.headers or {}).get("Retry-After", "1")
            fault = Fault(status=error.status, cause=error.cause, detail=str(error), retry_after=wait)
        except DiskFullError as error:
            fault = Fault(status=507, cause="disk-full", detail=str(error))
        except WireError as error:
            fault = Fault(status=400, cause="wire", detail=str(error))
        except Exception:
            log.exception("The work failed.")
            fault = Fault(status=500, cause="internal", detail=CRASHED)
        return Reply(release=RELEASE, fault=fault), b""

    async def _answer(self, request: Request) -> Answer:
        given = request.headers.get("authorization", "").encode("latin-1")
        if self._credentials and not hmac.compare_digest(given, self._credentials):
            raise RefusalError(401, "token", "Give the gateway this service's PIANOPRINT_SERVICE_TOKEN.")
        if not (kind := self._works.get(request.path_params["name"])):
            raise WireError(f"This service does only: {', '.join(self._works)}.")
        size = int(request.headers.get("content-length", 0))
        if issubclass(kind, Lookup):
            payload, large = 0, kind.heavy
        elif issubclass(kind, FileWork):
            payload, large = kind.largest(self._stage.settings), size > kind.large_file
        elif issubclass(kind, AudioWork):
            payload, large = self._stage.settings.max_audio_bytes, True
        else:
            payload, large = self._stage.largest_payload, size > self._stage.large_payload
        most = LONGEST_LINE + payload
        if not 0 < size <= most or "transfer-encoding" in request.headers:
            raise WireError(f"A call needs a Content-Length of 1 to {most:,}. Do the limits differ here?")
        if issubclass(kind, AudioWork):
            return await self._on_audio(request, kind)
        with self._files.admit(self._stage.settings.max_requests):
            # A large body is not read until its turn, so those that wait take no memory.
            async with self._executors.turn(large):
                message = b"".join([chunk async for chunk in self._receive(request)])
                async with until_hangup(request):
                    return await self._executors.run(lambda: self._run(kind, message), large=large)

    async def _on_audio(self, request: Request, kind: type[AudioWork]) -> Answer:
        with self._audio.admit(self._stage.settings.max_audio_requests), TemporaryFile() as audio:
            body, head = self._receive(request), b""
            async for chunk in body:
                head += chunk
                if b"\n" in chunk or len(head) > LONGEST_LINE:
                    break
            work, _, first = _read_call(kind, head)
            with saving("the audio"):
                audio.write(first)
                async for chunk in body:
                    await asyncio.to_thread(audio.write, chunk)
                audio.flush()
            async with until_hangup(request):
                return await work.run(self._stage, audio)

    async def _receive(self, request: Request) -> AsyncIterator[bytes]:
        try:
            async for chunk in chunks(request, self._stage.settings.service_timeout):
                yield chunk
        except RefusalError as error:  # the client's own upload was whole, so this must not reach it
            raise WireError(str(error)) from None

    def _run(self, kind: type[Work], message: bytes) -> Answer:
        work, call, payload = _read_call(kind, message)
        if isinstance(work, Lookup):
            return work.run(self._stage)
        if isinstance(work, FileWork):
            return work.run(self._stage, payload)
        assert isinstance(work, RecordingWork)
        return work.run(self._stage, self._stage.recording(payload, start=call.start, end=call.end))


def _read_call(kind: type[Kind], message: bytes) -> tuple[Kind, Call, Bytes]:
    call, payload = split(message, Call)
    try:
        return kind.model_validate(call.options), call, payload
    except ValidationError as error:
        raise unreadable(error) from None
