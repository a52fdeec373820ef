"""Queue a job of any kind from a request, and point the client at it."""

from __future__ import annotations

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from fastapi import Request, Response
from fastapi.concurrency import run_in_threadpool

from pianoprint.archive.jobs.job import Job
from pianoprint.settings import Settings
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.bodies import Body, read_json
from pianoprint_services.runtime.capacity import RequestLimit
from pianoprint_services.runtime.problems import RefusalError

if TYPE_CHECKING:
    from pianoprint.archive.jobs.records import Records


_SUBMISSIONS = RequestLimit("submissions", retry_after=1)


def location(job: Job) -> str:
    return f"/v1/jobs/{job.id}"


async def accepted(request: Request, response: Response, submit: Callable[[], Awaitable[Job]]) -> Job:
    """Call `submit`, which reads the body, if the queue has room."""
    backend = backend_of(request)
    with _SUBMISSIONS.admit(backend.settings.max_requests):
        waiting = await run_in_threadpool(lambda: backend.records.waiting())
        if waiting >= (most := backend.settings.max_queued_jobs):
            advice = "Try again when some have run, or cancel some."
            detail = f"The queue is full: PIANOPRINT_MAX_QUEUED_JOBS lets {most:,} wait. {advice}"
            raise RefusalError(429, "queue-full", detail, {"Retry-After": "30"})
        job = await submit()
    response.headers["Location"] = location(job)
    return job


async def submit_json(
    request: Request, response: Response, form: type[Body], submit: Callable[[Records, Settings, Body], Job]
) -> Job:
    backend = backend_of(request)

    async def read_and_submit() -> Job:
        asked = await read_json(request, form, timeout=backend.settings.upload_timeout)
        return await run_in_threadpool(lambda: submit(backend.records, backend.settings, asked))

    return await accepted(request, response, read_and_submit)
