"""How much is stored, and the deletion of ended jobs."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pydantic import Field

from pianoprint.archive.jobs.job import ENDED
from pianoprint.store.quota import Use, measure
from pianoprint_services.api.backend import backend_of
from pianoprint_services.runtime.problems import RefusalError, documented
from pianoprint_services.runtime.queries import Options

router = APIRouter(tags=["storage"], responses=documented(422))
UNFINISHED = documented(409)
UNFINISHED[409]["description"] = "The job is still queued or running, or is a batch that holds decisions."


class Deletion(Options):
    discard_decisions: bool = Field(
        default=False, description="Needed where a batch holds decisions or notes."
    )


@router.get("/v1/storage")
def show_storage(request: Request, _: Annotated[Options, Query()]) -> Use:
    """The bytes that users have stored, by kind, with the quota and the retention period."""
    return measure(backend_of(request).settings)


@router.delete("/v1/jobs/{id}/record", status_code=204, responses=documented(404, 503, 507) | UNFINISHED)
def delete_job_record(request: Request, id: str, options: Annotated[Deletion, Query()]) -> None:
    """Delete an ended job with its log, uploads and results. A model that it published stays."""
    from pianoprint.archive.batches.store import check_unreviewed
    from pianoprint_workers.queue.deletion import delete_job

    backend = backend_of(request)
    job = backend.records.get(id)
    if job.state not in ENDED:
        advice = f"Wait until it ends, or cancel it with DELETE /v1/jobs/{job.id}."
        raise RefusalError(409, "unfinished", f'Job "{job.id}" is still {job.state}. {advice}')
    if not options.discard_decisions:
        check_unreviewed(backend.database, job.id)
    delete_job(backend.database, backend.settings, job.id)
