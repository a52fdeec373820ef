"""A job's files go into place before its record is stored, and are marked as pending until it is."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Protocol

from pianoprint.archive.database.errors import RecordsError


class PendingFolder(Protocol):
    path: Path
    pending: Path

    def delete(self) -> None: ...


@contextmanager
def settling(folder: PendingFolder) -> Iterator[None]:
    """Store the record within this. The folder then loses its mark, or is deleted if the job was refused."""
    try:
        yield
    except RecordsError:
        raise  # the job may have been stored all the same, and would need its files: the sweep decides
    except BaseException:
        folder.delete()
        raise
    folder.pending.unlink(missing_ok=True)
