"""The transcription of one audio file as a kind of job."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from pianoprint.archive.jobs.job import Job
from pianoprint.archive.jobs.pending import settling
from pianoprint.archive.jobs.transcription_folder import TranscriptionFolder
from pianoprint.io import disk
from pianoprint.settings import Settings
from pianoprint.store.quota import check_room
from pianoprint_workers.tasks.kinds import Assignment

if TYPE_CHECKING:
    from pianoprint.archive.jobs.records import Records


class TranscriptionRequest(BaseModel):
    name: str | None
    bytes: int
    sha256: str


def submit(
    records: Records, settings: Settings, asked: TranscriptionRequest, draft: TranscriptionFolder
) -> Job:
    """Check the upload in a draft folder, move the folder to its place, and queue it."""
    # Late, so that a server starts without SQLAlchemy.
    from pianoprint.archive.jobs.records import new_id
    from pianoprint.audio.transcribe import duration_of

    with draft.upload.open("rb") as file:
        seconds = duration_of(file, settings)
    check_room(settings, asked.bytes)
    kept = TranscriptionFolder.of(settings.home, job := new_id())
    draft.pending.touch()
    disk.move(draft.path, kept.path)
    with settling(kept):
        request = asked.model_dump() | {"seconds": round(seconds, 3)}
        return records.add(job, "transcription", request, {}, queue="transcription")


def work(assignment: Assignment) -> dict[str, Any]:
    from pianoprint.audio.transcribe import transcribe  # late, as in `submit`
    from pianoprint.performance.midi import read_midi

    settings = assignment.settings
    kept = TranscriptionFolder.of(settings.home, assignment.job)

    def report(done: float, total: float) -> None:
        assignment.report(0.99 * done / total if total else 0, "Transcribing")

    if not kept.midi.exists():  # it is put in place last
        draft = TranscriptionFolder(assignment.work)
        assignment.report(0, "Transcribing")
        with kept.upload.open("rb") as file:
            copy, sha256 = draft.listening_copy, assignment.request["sha256"]
            midi = transcribe(file, settings, progress=report, listening_copy=copy, sha256=sha256)
        disk.write_synced(draft.midi, midi)
        assignment.report(0.99, "Publishing")
        assignment.seal()
        disk.move(draft.listening_copy, kept.listening_copy)
        disk.move(draft.midi, kept.midi)
    reading = read_midi(kept.midi.read_bytes(), limits=settings)
    assert reading.audio
    address = f"/v1/transcriptions/{assignment.job}"
    return {
        "midi": f"{address}/midi",
        "audio": f"{address}/audio",
        "notes": len(reading.performance),
        "origin": reading.audio.model_dump(mode="json"),
    }


def release(job: str, settings: Settings) -> None:
    TranscriptionFolder.of(settings.home, job).release()


def delete(job: Job, settings: Settings) -> None:
    """Remove the job's files, and the notes or finished parts that would spare a second transcription."""
    from pianoprint.audio.store import forget

    TranscriptionFolder.of(settings.home, job.id).delete()
    forget(settings, [TranscriptionRequest.model_validate(job.request).sha256])
