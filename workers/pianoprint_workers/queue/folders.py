"""A job's files, in work/<job>/<attempt> under the home folder."""

import shutil
from contextlib import suppress
from pathlib import Path

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs import dispatch
from pianoprint.io.permissions import private_folder
from pianoprint.settings import MIB, Settings
from pianoprint_workers.tasks.kinds import find_kind

RESERVE = MIB // 4


def attempt_folder(settings: Settings, job: str, attempt: int) -> Path:
    return settings.home / "work" / job / str(attempt)


def take_over(folder: Path) -> Path:
    """Make an attempt's folder out of the last one's, and return the part that the work may use.

    The rename takes the checkpoints away from an earlier attempt that is stalled but not dead.
    """
    for earlier in range(int(folder.name) - 1, 0, -1):
        with suppress(FileNotFoundError):
            folder.with_name(str(earlier)).rename(folder)
            break
    private_folder(folder / "work")
    # On a full disk, removing this makes room to record the failure.
    (folder / "reserve").write_bytes(bytes(RESERVE))
    return folder / "work"


def tidy(database: Database, settings: Settings) -> None:
    """Remove the files of every job that has ended."""

    def remove(job: str, kind: str) -> None:
        with suppress(FileNotFoundError):
            shutil.rmtree(attempt_folder(settings, job, 0).parent)
        find_kind(kind).release(job, settings)

    dispatch.tidy(database, remove)
