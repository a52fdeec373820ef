"""/v1/studies: run the paper's analyses through the queue, and fetch the report and its tables."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import HTMLResponse

from pianoprint.archive.jobs.job import ENDED, Job
from pianoprint.errors import NotFoundError
from pianoprint.store.studies import Contents, Studies
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.bodies import json_body
from pianoprint_services.api.submitting import submit_json
from pianoprint_services.runtime.problems import RefusalError, documented
from pianoprint_services.runtime.queries import Options
from pianoprint_workers.tasks.study import StudyRequest, submit

POLICY = (
    "default-src 'none'; style-src 'unsafe-inline'; base-uri 'none'; form-action 'none'; frame-ancestors "
    "'none'; sandbox"
)
HEADERS = {"Content-Security-Policy": POLICY, "X-Content-Type-Options": "nosniff"}
UNFINISHED = documented(409)
UNFINISHED[409]["description"] = "The study is still queued or running."

router = APIRouter(tags=["studies"], responses=documented(404, 422, 503))


class CsvResponse(Response):
    media_type = "text/csv"


@router.post(
    "/v1/studies",
    status_code=202,
    responses=documented(400, 408, 413, 507),
    openapi_extra=json_body(StudyRequest),
)
async def submit_study(request: Request, response: Response, _: Annotated[Options, Query()]) -> Job:
    """Queue a study of a stored corpus. The study has its job's id."""
    return await submit_json(request, response, StudyRequest, submit)


@router.get("/v1/studies/{id}", responses=UNFINISHED)
def show_study(request: Request, id: str, _: Annotated[Options, Query()]) -> Contents:
    """Each part with its tables, or with why it could not run."""
    return _studies(request).contents(_finished(request, id))


@router.get("/v1/studies/{id}/report", responses=UNFINISHED, response_class=HTMLResponse)
def show_study_report(request: Request, id: str, _: Annotated[Options, Query()]) -> HTMLResponse:
    """The report: one page, which loads nothing and runs no script."""
    return HTMLResponse(_studies(request).report(_finished(request, id)), headers=HEADERS)


@router.get("/v1/studies/{id}/tables/{name}", responses=UNFINISHED, response_class=CsvResponse)
def show_study_table(request: Request, id: str, name: str, _: Annotated[Options, Query()]) -> CsvResponse:
    """One of the study's tables."""
    return CsvResponse(_studies(request).table(_finished(request, id), name), headers=HEADERS)


@router.delete("/v1/studies/{id}", status_code=204, responses=UNFINISHED)
def delete_study(request: Request, id: str, _: Annotated[Options, Query()]) -> None:
    """Delete the report and the tables. To stop a study that is running, cancel its job."""
    _studies(request).delete(study := _finished(request, id))
    backend_of(request).records.note_files_deleted(study)


def _studies(request: Request) -> Studies:
    return Studies(backend_of(request).settings.home)


def _finished(request: Request, id: str) -> str:
    """The id as it is stored."""
    job = backend_of(request).records.get(id)
    if job.kind == "study" and job.state not in ENDED:
        advice = f"Follow it with GET /v1/jobs/{job.id}, or cancel it with DELETE there."
        raise RefusalError(409, "unfinished", f'Study "{job.id}" is still {job.state}. {advice}')
    if job.kind == "study" and job.state != "succeeded":
        why = job.error or "It was cancelled."
        raise NotFoundError(f'Study "{job.id}" made no report. {why}', "unknown-study")
    return job.id
