"""Remove what is kept no longer: jobs past the retention period, and what killed processes left behind."""

import logging
import shutil
import threading
import time
from contextlib import suppress
from contextvars import copy_context
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel
from sqlalchemy import select

from pianoprint.archive.access.caller import RETENTION, acting
from pianoprint.archive.access.schema import submissions
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.schema import decisions
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs.pending import PendingFolder
from pianoprint.archive.jobs.transcription_folder import ROOT, TranscriptionFolder
from pianoprint.archive.webhooks.outbox import DAY, Outbox
from pianoprint.audio.store import sweep
from pianoprint.errors import NotFoundError
from pianoprint.io.disk import ABANDONED
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint_workers.queue.deletion import delete_job

INTERVAL = 60  # seconds

log = logging.getLogger(__name__)


class _Dated(BaseModel):
    time: datetime


def keep_clearing_out(database: Database, settings: Settings, stopping: threading.Event) -> None:
    while not stopping.is_set():
        try:
            clear_out(database, settings)
        except Exception:
            log.exception("Old jobs and drafts could not be cleared out.")
        stopping.wait(INTERVAL)


def clear_out(database: Database, settings: Settings) -> None:
    """Any number of workers may do this at once. A step that fails does not stop the others."""
    for step in (_sweep_drafts, _sweep_pins, _sweep_pending, _expire_jobs, _sweep_notes, _prune_records):
        try:
            step(database, settings)
        except OSError as error:
            log.warning("%s", error)


def _expire_jobs(database: Database, settings: Settings) -> None:
    if settings.retention_days is None:
        return
    with database.transaction() as (connection, now):
        cutoff = now - settings.retention_days * DAY
        old = connection.scalars(select(jobs.c.id).filter_by(parent=None).where(jobs.c.ended < cutoff)).all()
    context = copy_context()
    context.run(acting.set, RETENTION)
    for job in old:
        if not _reviewed_since(database, job, cutoff):
            with suppress(NotFoundError):  # another worker was first
                context.run(delete_job, database, settings, job)
                log.info("Job %s is past the retention period, and was deleted.", job)


def _reviewed_since(database: Database, job: str, cutoff: float) -> bool:
    with database.transaction() as (connection, _):
        entries = connection.scalars(select(decisions.c.entry).filter_by(batch=job)).all()
    return any(_Dated.model_validate_json(entry).time.timestamp() >= cutoff for entry in entries)


def _prune_records(database: Database, _: Settings) -> None:
    Outbox(database).prune()
    with database.transaction() as (connection, now):
        connection.execute(submissions.delete().where(submissions.c.expires < now))


def _sweep_pins(database: Database, settings: Settings) -> None:
    with database.transaction() as (connection, _):
        holders = connection.scalars(select(jobs.c.id).filter_by(tidied=False)).all()
    Corpora(settings.home, settings).release_abandoned(holders)


def _sweep_notes(_: Database, settings: Settings) -> None:
    sweep(settings)


def _sweep_pending(database: Database, settings: Settings) -> None:
    """Only a pending one goes: any other without a record may be waiting for a restored database."""
    batches = map(BatchFolder, (settings.home / "batches").glob("*"))
    transcriptions = map(TranscriptionFolder, (settings.home / ROOT).glob("*"))
    folders: list[PendingFolder] = [*batches, *transcriptions]
    for folder in folders:
        with suppress(FileNotFoundError, NotADirectoryError):
            if _is_abandoned(folder.pending):
                with database.transaction() as (connection, _):
                    stored = connection.scalar(select(jobs.c.id).filter_by(id=folder.path.name))
                if stored:
                    folder.pending.unlink()
                else:
                    folder.delete()


def _sweep_drafts(_: Database, settings: Settings) -> None:
    places = ("tmp", *(f"{kind}/scratch" for kind in ("corpora", "models", "studies", "batches", ROOT)))
    for place in places:
        for path in (settings.home / place).glob("*"):
            with suppress(FileNotFoundError):
                if _is_abandoned(path):
                    (shutil.rmtree if path.is_dir() and not path.is_symlink() else Path.unlink)(path)


def _is_abandoned(path: Path) -> bool:
    return time.time() - path.lstat().st_mtime > ABANDONED
