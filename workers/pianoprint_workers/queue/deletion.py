"""Removing a job that has ended, with all that it left behind."""

from contextlib import suppress

from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.job import ENDED
from pianoprint.archive.jobs.records import Records
from pianoprint.errors import InputError, NotFoundError
from pianoprint.settings import Settings
from pianoprint.store.deletions import note_deletion
from pianoprint.store.studies import Studies
from pianoprint_workers.queue.folders import tidy
from pianoprint_workers.tasks import transcription


def delete_job(database: Database, settings: Settings, job: str) -> None:
    """Remove the record, the log, the results and the files. A published model stays."""
    records = Records(database)
    found = records.get(job)
    if found.state not in ENDED:
        raise InputError(f'Job "{found.id}" is still {found.state}. Cancel it first.', "unfinished")
    tidy(database, settings)
    # The files go first: after a crash in between, the record is still there to be deleted again.
    (batch := BatchFolder.of(settings.home, found.id)).forget_transcriptions(settings)
    batch.delete()
    with suppress(NotFoundError):
        Studies(settings.home).delete(found.id)
    if found.kind == "transcription":
        transcription.delete(found, settings)
    note_deletion(settings.home)
    records.delete(found.id)
