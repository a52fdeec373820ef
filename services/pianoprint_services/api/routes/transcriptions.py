"""/v1/transcriptions: turn audio of any length into notes through the queue, and fetch them."""

import asyncio
import os
from contextlib import closing
from pathlib import Path
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from pianoprint.archive.jobs.job import ENDED, Job
from pianoprint.archive.jobs.transcription_folder import ROOT, TranscriptionFolder
from pianoprint.audio.formats import HEAD_BYTES, is_audio
from pianoprint.errors import InputError, NotFoundError
from pianoprint.io import disk
from pianoprint.io.files import is_audio_name
from pianoprint.store.quota import measure
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.submitting import accepted
from pianoprint_services.api.uploads import UPLOAD_PROBLEMS, Upload, file_body
from pianoprint_services.api.zips import large_upload, on_zip_thread
from pianoprint_services.runtime.problems import RefusalError, documented
from pianoprint_services.runtime.queries import Options
from pianoprint_workers.tasks.transcription import TranscriptionRequest, submit

UNFINISHED = documented(409)
UNFINISHED[409]["description"] = "The transcription is still queued or running."
HEADERS = {"X-Content-Type-Options": "nosniff", "Cache-Control": "private, no-cache"}

router = APIRouter(tags=["transcriptions"], responses=documented(404, 422, 503))


class Submission(Options):
    name: str | None = Field(
        default=None, max_length=255, pattern=r"^[^\x00]*$", description="What lists of jobs call it."
    )


class _MidiFile(FileResponse):
    media_type = "audio/midi"


class _OggFile(FileResponse):
    media_type = "audio/ogg"


class _AudioUpload(Upload):
    """Refuses another kind of file by its first bytes, and not after gigabytes."""

    head, name = b"", ""

    def write(self, chunk: bytes) -> None:
        if len(self.head) < HEAD_BYTES:
            self.head += chunk[:HEAD_BYTES]
            if self.head.startswith(b"MThd"):
                message = "This is a MIDI file, which needs no transcription. Send it to /v1/attributions."
                raise InputError(message, "not-audio")
            # An MP3 may begin with anything, so a file named as audio is left to the decoder.
            if len(self.head) >= HEAD_BYTES and not (is_audio(self.head) or is_audio_name(self.name)):
                raise InputError("This is not audio. Send WAV, FLAC, MP3 or the like.", "not-audio")
        super().write(chunk)


@router.post(
    "/v1/transcriptions",
    status_code=202,
    responses=UPLOAD_PROBLEMS,
    openapi_extra=file_body("Audio, or a video, of any length"),
)
async def submit_transcription(
    request: Request, response: Response, options: Annotated[Submission, Query()]
) -> Job:
    """Queue audio for transcription. The job's `result` links to the notes and to a listening copy."""
    return await accepted(request, response, lambda: _take_in(request, options.name))


@router.get("/v1/transcriptions/{id}/midi", responses=UNFINISHED, response_class=_MidiFile, status_code=200)
def show_transcription_midi(request: Request, id: str, _: Annotated[Options, Query()]) -> FileResponse:
    """The notes, as a MIDI file that says which audio it came from."""
    return _send(_MidiFile, _made(request, id).midi)


@router.get("/v1/transcriptions/{id}/audio", responses=UNFINISHED, response_class=_OggFile, status_code=200)
def show_transcription_audio(request: Request, id: str, _: Annotated[Options, Query()]) -> FileResponse:
    """The listening copy, as Ogg Opus in step with the notes. It takes a Range header."""
    return _send(_OggFile, _made(request, id).listening_copy)


@router.delete("/v1/transcriptions/{id}", status_code=204, responses=UNFINISHED)
def delete_transcription(request: Request, id: str, _: Annotated[Options, Query()]) -> None:
    """Delete the notes, the listening copy and the job. To stop a running transcription, cancel its job."""
    from pianoprint_workers.queue.deletion import delete_job

    backend = backend_of(request)
    delete_job(backend.database, backend.settings, _ended(request, id).id)


async def _take_in(request: Request, name: str | None) -> Job:
    backend = backend_of(request)
    settings = backend.settings
    with large_upload(settings), disk.saving("the upload"), disk.scratch(settings.home / ROOT) as scratch:
        use = await asyncio.to_thread(measure, settings)
        draft = TranscriptionFolder(scratch)
        file = draft.upload.open("wb")
        limit, setting = settings.max_audio_bytes, "PIANOPRINT_MAX_AUDIO_BYTES"
        upload = _AudioUpload(scratch, limit=limit, setting=setting, admit=use.admit, file=file)
        upload.name = name or ""
        with closing(upload):
            await upload.receive(request, timeout=settings.upload_timeout)
            await asyncio.to_thread(os.fsync, file.fileno())
        asked = TranscriptionRequest(name=name, bytes=upload.size, sha256=upload.sha256)
        return await on_zip_thread(request, lambda: submit(backend.records, settings, asked, draft))


def _ended(request: Request, id: str) -> Job:
    job = backend_of(request).records.get(id)
    if job.kind != "transcription":
        message = f'Job "{job.id}" is not a transcription. POST /v1/transcriptions makes one.'
        raise NotFoundError(message, "unknown-transcription")
    if job.state not in ENDED:
        advice = f"Follow it with GET /v1/jobs/{job.id}, or cancel it with DELETE there."
        raise RefusalError(409, "unfinished", f'Transcription "{job.id}" is still {job.state}. {advice}')
    return job


def _made(request: Request, id: str) -> TranscriptionFolder:
    if (job := _ended(request, id)).state != "succeeded":
        why = job.error or "It was cancelled."
        raise NotFoundError(f'Transcription "{job.id}" made nothing. {why}', "unknown-transcription")
    return TranscriptionFolder.of(backend_of(request).settings.home, job.id)


def _send(kind: type[FileResponse], path: Path) -> FileResponse:
    try:
        return kind(path, headers=HEADERS, media_type=kind.media_type, stat_result=path.stat())
    except FileNotFoundError:
        message = "This transcription's files are no longer in the home folder. Send the audio again."
        raise NotFoundError(message, "unknown-transcription") from None
