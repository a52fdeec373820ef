"""/v1/jobs: follow and cancel jobs of every kind. The routes wait on a database, so they run on threads."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import PlainTextResponse
from pydantic import BaseModel, Field

from pianoprint.archive.jobs.job import Deletion, Job, JobSummary, State
from pianoprint_services.api.backend import backend_of
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options

router = APIRouter(tags=["jobs"], responses=documented(404, 422, 503))


class Jobs(BaseModel):
    jobs: list[JobSummary]


class Deletions(BaseModel):
    deletions: list[Deletion]


class Newest(Options):
    limit: int = Field(default=100, ge=1, le=1000)


class Page(Newest):
    state: State | None = Field(default=None, description="Only jobs in this state.")
    before: str | None = Field(default=None, description="Only jobs older than the one with this id.")


class LogOptions(Options):
    after: int = Field(default=0, ge=0, lt=2**31, description="The X-Last-Line of an earlier answer.")


@router.get("/v1/jobs")
def list_jobs(request: Request, page: Annotated[Page, Query()]) -> Jobs:
    """Jobs, newest first, without their curves."""
    found = backend_of(request).records.newest(state=page.state, before=page.before, limit=page.limit)
    return Jobs(jobs=list(found))


@router.get("/v1/deletions")
def list_deletions(request: Request, page: Annotated[Newest, Query()]) -> Deletions:
    """Who deleted which job or upload, newest first."""
    return Deletions(deletions=backend_of(request).records.deletions(limit=page.limit))


@router.get("/v1/jobs/{id}")
def show_job(request: Request, id: str, _: Annotated[Options, Query()]) -> Job:
    """A job's state, progress, metrics and result."""
    return backend_of(request).records.get(id)


@router.delete("/v1/jobs/{id}", responses=documented(409, 507))
def cancel_job(request: Request, id: str, _: Annotated[Options, Query()]) -> Job:
    """Cancel a job. A queued one ends at once, and a running one when its work has stopped."""
    from pianoprint_workers.queue.folders import tidy

    backend = backend_of(request)
    job = backend.records.cancel(id)
    tidy(backend.database, backend.settings)
    return job


@router.get("/v1/jobs/{id}/log", response_class=PlainTextResponse)
def show_job_log(request: Request, id: str, options: Annotated[LogOptions, Query()]) -> PlainTextResponse:
    """The newest 2,000 lines of a job's log."""
    lines = backend_of(request).records.log(id, after=options.after)
    last = lines[-1].number if lines else options.after
    headers = {"X-Last-Line": str(last), "X-Content-Type-Options": "nosniff"}
    return PlainTextResponse("".join(f"{line}\n" for line in lines), headers=headers)
