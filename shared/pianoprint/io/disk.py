"""Writing so that a crash or a full disk leaves the old state or the new, and nothing between."""

import errno
import os
import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import IO, TypeVar

from pydantic import BaseModel, ValidationError

from pianoprint.errors import InputError
from pianoprint.io.permissions import close, private_folder

ABANDONED = 6 * 3600  # seconds after which a scratch folder must be a dead process's
Record = TypeVar("Record", bound=BaseModel)


class DiskFullError(OSError):
    def __str__(self) -> str:
        return str(self.strerror)


@contextmanager
def saving(what: str) -> Iterator[None]:
    """Say plainly that the disk is full, if it turns out to be."""
    try:
        yield
    except OSError as error:
        if isinstance(error, DiskFullError) or error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        message = f"The disk is full, so {what} was not saved. Free some space and try again."
        raise DiskFullError(errno.ENOSPC, message) from error


def locked(folder: Path) -> AbstractContextManager[object]:
    """Keep other threads and processes from changing the folder. The lock ends with its process."""
    from filelock import FileLock

    return FileLock(private_folder(folder) / "lock")


@contextmanager
def scratch(folder: Path) -> Iterator[Path]:
    """An empty folder on the same file system, from which a rename is atomic."""
    for old in folder.glob("scratch/*"):
        with suppress(OSError):
            if time.time() - old.stat().st_mtime > ABANDONED:
                shutil.rmtree(old)
    path = private_folder(folder / "scratch" / uuid.uuid4().hex)
    try:
        yield path
    finally:
        shutil.rmtree(path, ignore_errors=True)


def write_synced(path: Path, content: bytes | IO[bytes]) -> None:
    with path.open("wb") as file:
        if isinstance(content, bytes):
            file.write(content)
        else:
            shutil.copyfileobj(content, file)
        file.flush()
        os.fsync(file.fileno())


def move(source: Path, target: Path) -> None:
    """Put a file or folder in its place in the store, where no other user can read it."""
    private_folder(target.parent)
    for path in (source, *source.glob("*")):
        close(path)
    _rename(source, target)


def _rename(source: Path, target: Path) -> None:
    """So that it outlasts a power cut."""
    if source.is_dir():
        _sync_folder(source)
    source.replace(target)
    _sync_folder(target.parent)


def replace_file(path: Path, content: bytes) -> None:
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        write_synced(draft, content)
        _rename(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def write_record(path: Path, record: BaseModel) -> None:
    private_folder(path.parent)
    replace_file(path, record.model_dump_json(indent=1).encode())
    close(path)


def read_record(path: Path, kind: type[Record], *, what: str) -> Record | None:
    """None where there is no such file."""
    try:
        return kind.model_validate_json(path.read_bytes())
    except (FileNotFoundError, NotADirectoryError):
        return None
    except ValidationError:
        raise InputError(
            f'The record of the {what} "{path.stem}" is damaged, or from a later release. '
            f"Upgrade pianoprint, or delete the {what} and add it again.",
            f"damaged-{what}",
        ) from None


def _sync_folder(path: Path) -> None:
    with suppress(OSError):  # Windows and some network volumes cannot
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
