"""/v1/batches: attribute a whole archive through the queue, read its rows, and export the results."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from typing import TYPE_CHECKING, Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse, StreamingResponse
from pydantic import BaseModel, Field

from pianoprint.archive.batches.archive_roots import allowed_folder
from pianoprint.archive.batches.batch import Batch, BatchRequest, Only, Order, Rows
from pianoprint.archive.jobs.job import Job
from pianoprint.catalogue.exports import FORMATS
from pianoprint.catalogue.item import Item
from pianoprint.corpus.report import printable
from pianoprint.errors import InputError
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.routes import reviews
from pianoprint_services.api.routes.batch_lookup import open_batch
from pianoprint_services.api.routes.jobs import Newest
from pianoprint_services.api.routes.storage import Deletion
from pianoprint_services.api.submitting import accepted
from pianoprint_services.api.uploads import UPLOAD_PROBLEMS, Upload, file_body
from pianoprint_services.api.zips import keep_zip, large_upload, on_zip_thread
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options
from pianoprint_workers.tasks.batch import submit

if TYPE_CHECKING:
    from pianoprint.archive.batches.store import StoredBatch

UNFINISHED = documented(409)
UNFINISHED[409]["description"] = "The batch is still queued or running."
NO_SNIFFING = {"X-Content-Type-Options": "nosniff"}
PIECE = 64 * 1024  # bytes: each piece of a stream costs a trip to a thread

router = APIRouter(tags=["batches"], responses=documented(404, 422, 503))
router.include_router(reviews.router)


class Submission(Options, BatchRequest):
    folder: str | None = Field(
        default=None,
        max_length=4096,
        description="A folder on the server, to read in place of a zip. It needs the scope `curate`.",
    )


class Batches(BaseModel):
    batches: list[Batch]
    archive_roots: list[str] = Field(description="The folders under which this key may submit a `folder`.")


class RowsPage(Options):
    order: Order = Field(default="attention", description="What most deserves a look first, or as listed.")
    only: Only = Field(default="rows", description="A key of the batch's `counts`, or `undecided`.")
    offset: int = Field(default=0, ge=0, lt=2**31)
    limit: int = Field(default=100, ge=1, le=1000)


class Export(Options):
    format: Literal["jsonl", "csv", "marcxml", "pbcore", "linked-art"] = "jsonl"


class Addition(Options):
    format: Literal["marcxml"] = "marcxml"


class MidiResponse(Response):
    media_type = "audio/midi"


class SoundResponse(FileResponse):
    media_type = "audio/ogg"


def _optional(operation: dict[str, Any]) -> dict[str, Any]:
    return operation | {"requestBody": operation["requestBody"] | {"required": False}}


@router.post(
    "/v1/batches",
    status_code=202,
    responses=UPLOAD_PROBLEMS,
    openapi_extra=_optional(file_body("A zip of MIDI or audio files, with or without a catalogue CSV")),
)
async def submit_batch(request: Request, response: Response, asked: Annotated[Submission, Query()]) -> Job:
    """Queue a zip or a folder to be attributed, and its labels to be audited. The batch has its job's id."""
    backend = backend_of(request)
    settings = backend.settings

    def read_folder() -> Job:
        roots = settings.archive_roots
        folder = allowed_folder(asked.folder or "", roots)
        named = asked.model_copy(update={"name": asked.name or printable(folder.name)[:200]})
        return submit(backend.records, settings, named, folder, roots=roots)

    async def take_in() -> Job:
        if asked.folder is None:
            return await keep_zip(
                request, settings, lambda zip: submit(backend.records, settings, asked, zip)
            )
        if request.headers.get("content-length", "0") != "0" or "transfer-encoding" in request.headers:
            raise InputError("Send a zip or name a folder, and not both.", "parameter")
        await request.body()
        return await on_zip_thread(request, read_folder)

    return await accepted(request, response, take_in)


@router.get("/v1/batches")
def list_batches(request: Request, page: Annotated[Newest, Query()]) -> Batches:
    """Batches, newest first."""
    from pianoprint.archive.batches import store

    backend = backend_of(request)
    roots = backend.settings.archive_roots if caller_of(request).scopes & {"curate", "admin"} else ()
    found = store.list_batches(backend.database, backend.settings, limit=page.limit)
    return Batches(batches=found, archive_roots=[printable(str(root)) for root in roots])


@router.get("/v1/batches/{id}")
def show_batch(request: Request, id: str, _: Annotated[Options, Query()]) -> Batch:
    """A batch's progress, and how many rows there are of each sort."""
    return open_batch(request, id).describe()


@router.delete("/v1/batches/{id}", status_code=204, responses=UNFINISHED)
def delete_batch(request: Request, id: str, options: Annotated[Deletion, Query()]) -> None:
    """Delete its files, the results, the decisions and the job. To stop a running batch, cancel its job."""
    from pianoprint.archive.batches.store import check_unreviewed
    from pianoprint_workers.queue.deletion import delete_job

    batch = open_batch(request, id, ended=True)
    if not options.discard_decisions:
        check_unreviewed(batch.database, batch.id)
    delete_job(batch.database, batch.settings, batch.id)


@router.delete("/v1/batches/{id}/files", status_code=204, responses=UNFINISHED)
def delete_batch_files(request: Request, id: str, _: Annotated[Options, Query()]) -> None:
    """Delete its notes and sound only. The rows can still be decided and exported, but no longer heard."""
    open_batch(request, id, ended=True).delete_files()


@router.get("/v1/batches/{id}/rows")
def list_rows(request: Request, id: str, page: Annotated[RowsPage, Query()]) -> Rows:
    """A page of rows. They can be read while the batch runs."""
    return open_batch(request, id).page(
        order=page.order, only=page.only, offset=page.offset, limit=page.limit
    )


@router.get("/v1/batches/{id}/rows/{number}")
def show_row(request: Request, id: str, number: int, _: Annotated[Options, Query()]) -> Item:
    """One row, with its attribution, audit and decision."""
    return open_batch(request, id).item(number)


@router.get("/v1/batches/{id}/rows/{number}/midi", response_class=MidiResponse)
def show_row_midi(request: Request, id: str, number: int, _: Annotated[Options, Query()]) -> MidiResponse:
    """The row's whole file: MIDI as it was sent, or the notes that were transcribed from audio."""
    batch = open_batch(request, id)
    return MidiResponse(batch.midi(batch.row(number)), headers=NO_SNIFFING)


@router.get("/v1/batches/{id}/rows/{number}/audio", response_class=SoundResponse, status_code=200)
def show_row_audio(request: Request, id: str, number: int, _: Annotated[Options, Query()]) -> SoundResponse:
    """A small copy of the row's whole audio file to listen to, as Ogg Opus. It obeys `Range`."""
    batch = open_batch(request, id)
    return SoundResponse(batch.listening_copy(batch.row(number)), media_type="audio/ogg", headers=NO_SNIFFING)


@router.get("/v1/batches/{id}/results", responses=UNFINISHED, response_class=StreamingResponse)
def export_results(request: Request, id: str, options: Annotated[Export, Query()]) -> StreamingResponse:
    """The results as a file for a catalogue. Reviewers' decisions are told apart from suggestions."""
    from pianoprint.archive.batches.results import export_batch

    batch = open_batch(request, id, ended=True)
    return _attachment(batch, options.format, export_batch(batch, options.format))


@router.post(
    "/v1/batches/{id}/results",
    responses=UPLOAD_PROBLEMS | UNFINISHED,
    response_class=StreamingResponse,
    openapi_extra=file_body("The archive's own MARCXML records"),
)
async def add_results(request: Request, id: str, options: Annotated[Addition, Query()]) -> StreamingResponse:
    """The records that are sent, with the results added and nothing else changed. They are not kept."""
    batch = await run_in_threadpool(open_batch, request, id, ended=True)
    settings = batch.settings
    upload = Upload(settings.home / "tmp", limit=settings.max_zip_bytes, setting="PIANOPRINT_MAX_ZIP_BYTES")

    def sent(content: Iterator[bytes]) -> Iterator[bytes]:
        with closing(upload):
            yield from content

    def add() -> StreamingResponse:
        from pianoprint.archive.batches.results import add_to_marc

        added = add_to_marc(batch, upload.open())
        response = _attachment(batch, options.format, sent(added.content))
        response.headers["X-Records-Matched"] = str(added.matched)
        response.headers["X-Rows-Unplaced"] = str(len(added.unplaced))
        response.headers["X-Rows-In-Conflict"] = str(len(added.conflicts))
        response.headers["X-Conflicts"] = added.first_conflicts()
        return response

    try:
        with large_upload(settings):
            await upload.receive(request, timeout=settings.upload_timeout)
            return await on_zip_thread(request, add)
    except BaseException:
        upload.close()
        raise


def _attachment(batch: StoredBatch, format: str, content: Iterator[bytes]) -> StreamingResponse:
    pieces, form = _gathered(content), FORMATS[format]
    first = next(pieces)  # while a fault can still be answered with its status
    headers = NO_SNIFFING | {"Content-Disposition": f'attachment; filename="batch-{batch.id}{form.suffix}"'}
    return StreamingResponse(chain([first], pieces), media_type=form.media_type, headers=headers)


def _gathered(content: Iterator[bytes]) -> Iterator[bytes]:
    piece = bytearray()
    for part in content:
        piece += part
        if len(piece) >= PIECE:
            yield bytes(piece)
            piece.clear()
    yield bytes(piece)
