"""A batch as a kind of job."""

from __future__ import annotations

from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

from pianoprint.archive.batches.archive_roots import Roots
from pianoprint.archive.batches.batch import BatchRequest
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.intake import take_in
from pianoprint.archive.jobs.job import Job, Queue
from pianoprint.archive.jobs.pending import settling
from pianoprint.io import disk
from pianoprint.models.folder import MANIFEST
from pianoprint.names import find_performers
from pianoprint.settings import Settings
from pianoprint.store.quota import check_room
from pianoprint.store.registry import Registry
from pianoprint_workers.tasks.kinds import Assignment

if TYPE_CHECKING:
    from sqlalchemy import Connection

    from pianoprint.archive.jobs.records import Records


def submit(
    records: Records,
    settings: Settings,
    asked: BatchRequest,
    source: Path | IO[bytes],
    *,
    catalogue: Path | None = None,
    reserve: float = 0,
    roots: Roots = None,
) -> Job:
    """Check a zip or a folder and its catalogue, keep a copy with the model as it is now, and queue them.

    A folder's audio is not copied. With `roots`, `source` is a folder and nothing outside them is read.
    """
    # Late, so that a server starts without SQLAlchemy.
    from pianoprint.archive.batches.store import add_batch
    from pianoprint.archive.jobs.records import new_id

    registry = Registry(settings.home)
    model, name = registry.folder_of(asked.model, "performers"), registry.card(asked.model).name
    uris = {performer.name: performer.uri or "" for performer in model.manifest.performers}
    known = list(uris)
    candidates = [known[place] for place in find_performers(asked.candidate, known, model=name)]
    kept = BatchFolder.of(settings.home, job := new_id())
    with disk.saving("the batch"), disk.scratch(kept.path.parent) as scratch:
        draft = BatchFolder(scratch / job)
        draft.model.mkdir(parents=True)
        draft.runs.mkdir()
        draft.pending.touch()
        intake = take_in(source, draft, asked, catalogue, settings, roots)
        queue: Queue = "transcription" if intake.has_audio() else "cpu"
        if queue == "transcription":
            draft.transcribed.mkdir()
            draft.hashes.mkdir()
        check_room(settings, sum(zip.stat().st_size for zip in (draft.zip, draft.upload) if zip.exists()))
        for file in (MANIFEST, *model.manifest.checksums):
            _link(model.path / file, draft.model / file)
        request = asked.model_dump(mode="json")
        request |= {
            "model": name,
            "version": model.version,
            "candidate": candidates,
            "catalogue": intake.catalogue,
        }

        def store(connection: Connection) -> None:
            add_batch(connection, job, intake, uris)
            disk.move(draft.path, kept.path)

        with settling(kept):
            return records.add(job, "batch", request, {}, queue=queue, reserve=reserve, along=store)


def work(assignment: Assignment) -> dict[str, Any]:
    from pianoprint_workers.tasks.batch_run import run_batch  # late, as in `submit`

    return run_batch(assignment)


def release(job: str, settings: Settings) -> None:
    BatchFolder.of(settings.home, job).release()


def _link(source: Path, target: Path) -> None:
    """A model's files never change, so a link is as good as a copy."""
    try:
        target.hardlink_to(source)
    except OSError:
        with source.open("rb") as file:
            disk.write_synced(target, file)
