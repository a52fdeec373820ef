"""The Idempotency-Key header: a repeated submission gets the first answer, and makes nothing new."""

from __future__ import annotations

import asyncio
import logging
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from fastapi import Request, Response
from starlette.datastructures import Headers
from starlette.routing import compile_path
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pianoprint.archive.jobs.job import Job
from pianoprint.errors import InputError
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.forms import FORM_ALLOWANCE
from pianoprint_services.api.middleware.fingerprint import Fingerprint
from pianoprint_services.api.scopes import ADMIN, needed
from pianoprint_services.api.submitting import location
from pianoprint_services.runtime.hangup import chunks
from pianoprint_services.runtime.problems import RefusalError

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from pianoprint.archive.access.submissions import Answer, Submission

HEADER = "Idempotency-Key"
LONGEST_LABEL = 255
CREATED = (201, 202)
KEPT_HEADERS = ("content-type", "location")

log = logging.getLogger(__name__)


def submits(method: str, template: str, operation: Mapping[str, Any]) -> bool:
    """Whether an OpenAPI operation takes the header. Admin routes do not: they answer with secrets."""
    creates = any(str(status) in operation["responses"] for status in CREATED)
    return method == "POST" and creates and needed(method, template) != ADMIN


class Idempotency:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._routes: list[re.Pattern[str]] | None = None

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        label = Headers(scope=scope).get(HEADER) if scope.get("method") == "POST" else None
        if label is None or not self._takes_it(scope):
            return await self._app(scope, receive, send)
        label = label.strip('"')  # the draft standard quotes it, and most clients do not
        if not 0 < len(label) <= LONGEST_LABEL:
            advice = f"Give it 1 to {LONGEST_LABEL}, such as a UUID."
            raise InputError(f"The {HEADER} has {len(label):,} characters. {advice}", "idempotency")
        request = Request(scope, receive)
        submission = await asyncio.to_thread(_submission, request, label)
        # Long enough for the lease of a try that crashed to run out.
        deadline = time.monotonic() + 2 * backend_of(request).settings.job_lease_seconds
        while not (claim := await asyncio.to_thread(submission.claim)):
            if time.monotonic() > deadline:
                raise _busy()
            await asyncio.sleep(0.2)
        if claim is True:
            for message in await self._first(request, submission):
                await send(message)
        else:
            await (await _repeat(request, label, claim))(scope, receive, send)

    def _takes_it(self, scope: Scope) -> bool:
        if self._routes is None:
            self._routes = [
                compile_path(template)[0]
                for template, operations in scope["app"].openapi()["paths"].items()
                if "post" in operations and submits("POST", template, operations["post"])
            ]
        return any(route.match(scope["path"]) for route in self._routes)

    async def _first(self, request: Request, submission: Submission) -> list[Message]:
        """Run the route, and hold its answer back until that is stored."""
        from pianoprint.archive.access.submissions import Answer
        from pianoprint.archive.jobs.records import receipt

        fingerprint = Fingerprint(request)
        sent: list[Message] = []
        answer = None

        async def receive() -> Message:
            message = await request.receive()
            fingerprint.add(message.get("body", b""))
            # The route acts on the last chunk, and must not if another try has taken over meanwhile.
            if not message.get("more_body") and not await asyncio.to_thread(submission.renew):
                raise _busy()
            return message

        async def hold(message: Message) -> None:
            sent.append(message)

        def keep_with_job(connection: Connection, now: float, job: Job) -> None:
            # One transaction holds both, so no crash can leave a job that a repeat would make again.
            headers = {"content-type": "application/json", "location": location(job)}
            accepted = Answer(str(fingerprint), 202, headers, job.model_dump_json().encode())
            if not submission.keep_within(connection, now, accepted):
                raise _busy()

        before = receipt.set(keep_with_job)
        lease = asyncio.create_task(
            _keep_renewing(submission, backend_of(request).settings.job_lease_seconds)
        )
        try:
            await self._app(request.scope, receive, hold)
            status, headers = sent[0]["status"], Headers(raw=sent[0]["headers"])
            if status in CREATED and "no-store" not in headers.get("cache-control", ""):
                kept = {name: headers[name] for name in KEPT_HEADERS if name in headers}
                answer = Answer(
                    str(fingerprint), status, kept, b"".join(part.get("body", b"") for part in sent)
                )
        finally:
            lease.cancel()
            receipt.reset(before)
            try:
                # Neither does anything to an answer that was kept with its job.
                await (
                    asyncio.to_thread(submission.keep, answer)
                    if answer
                    else asyncio.to_thread(submission.release)
                )
            except OSError as error:  # the caller still needs the route's answer
                log.warning("The outcome of a request with an %s was not recorded: %s", HEADER, error)
        return sent


def _submission(request: Request, label: str) -> Submission:
    from pianoprint.archive.access.submissions import Submission

    backend = backend_of(request)
    return Submission(
        backend.database, caller_of(request).id, label, lease_seconds=backend.settings.job_lease_seconds
    )


async def _keep_renewing(submission: Submission, lease_seconds: float) -> None:
    while True:
        await asyncio.sleep(lease_seconds / 3)
        with suppress(OSError):
            await asyncio.to_thread(submission.renew)


async def _repeat(request: Request, label: str, first: Answer) -> Response:
    settings = backend_of(request).settings
    fingerprint = Fingerprint(request)
    room = max(settings.max_zip_bytes, settings.max_audio_bytes) + FORM_ALLOWANCE
    async for chunk in chunks(request, settings.upload_timeout):
        fingerprint.add(chunk)
        if (room := room - len(chunk)) < 0:
            break
    if str(fingerprint) != first.fingerprint:
        advice = "Give each submission a key of its own."
        raise InputError(f'The {HEADER} "{label}" was used for a different request. {advice}', "idempotency")
    return Response(first.body, first.status, first.headers | {"Idempotent-Replayed": "true"})


def _busy() -> RefusalError:
    detail = f"Another request with this {HEADER} is still in hand. Send this one again to get its answer."
    return RefusalError(409, "in-progress", detail, {"Retry-After": "5"})
