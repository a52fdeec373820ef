"""Transcriptions kept in the home folder, so that a file is transcribed once and a crash loses one part.

Every file's name begins with the audio's hash. Any of them may go at any time: that costs only work.
"""

import hashlib
import logging
import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pydantic import ValidationError

from pianoprint.audio.parts import PartTranscription
from pianoprint.cancellation import POLL_SECONDS, stop_if_cancelled
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.permissions import close, private_folder
from pianoprint.performance.container import END_OF_TRACK
from pianoprint.performance.origin import origin_of
from pianoprint.settings import Settings

FOLDER = "transcriptions"
MOST_FILES = 20_000  # the quota is measured by a look at each
_SHARE_OF_QUOTA = 0.05
_DAY = 24 * 3600
_UNFINISHED_DAYS = 7

log = logging.getLogger(__name__)


class StoredTranscription:
    """What one transcriber has made of one file. Without a lock file there is nothing, and nothing is saved.

    So once `forget` has removed that file, work that is still running cannot bring the notes back.
    """

    def __init__(self, sha256: str, transcriber: str, folder: Path | None = None) -> None:
        self.sha256, self._folder = sha256, folder
        self._stem = f"{sha256}.{hashlib.sha256(transcriber.encode()).hexdigest()[:8]}"

    def midi(self) -> bytes | None:
        data = self._read("mid")
        with suppress(InputError):
            return data if data.endswith(END_OF_TRACK) and origin_of(data) else None
        return None

    def part(self, number: int) -> PartTranscription | None:
        try:
            return PartTranscription.model_validate_json(self._read(f"{number}.json"))
        except ValidationError:
            return None

    def save_part(self, number: int, found: PartTranscription) -> None:
        self._write(f"{number}.json", found.model_dump_json().encode())

    def save_midi(self, midi: bytes) -> None:
        if self._write("mid", midi) and self._folder:
            for path in self._folder.glob(f"{self._stem}.*.json"):
                path.unlink(missing_ok=True)

    def _read(self, suffix: str) -> bytes:
        data = b""
        if self._folder:
            with suppress(OSError):
                data = (path := self._folder / f"{self._stem}.{suffix}").read_bytes()
                os.utime(path)  # what was used last goes last
        return data

    def _write(self, suffix: str, data: bytes) -> bool:
        if not self._folder or not _lock_file(self._folder, self.sha256).exists():
            return False
        try:
            disk.replace_file(path := self._folder / f"{self._stem}.{suffix}", data)
        except OSError as error:  # the caller still gets its notes
            log.warning("A transcription could not be kept for next time: %s", error)
            return False
        close(path)
        return True


@contextmanager
def open_stored(settings: Settings, sha256: str, transcriber: str) -> Iterator[StoredTranscription]:
    """Wait until no other thread or process is at work on the same file."""
    from filelock import FileLock, Timeout

    folder = settings.home / FOLDER
    lock = FileLock(_lock_file(folder, sha256))
    while not lock.is_locked:
        stop_if_cancelled()
        try:
            private_folder(folder)
            lock.acquire(timeout=POLL_SECONDS)
        except Timeout:
            continue
        except OSError as error:
            log.warning("Transcriptions cannot be kept for next time: %s", error)
            break
    held = lock.is_locked
    try:
        yield StoredTranscription(sha256, transcriber, folder)
    finally:
        if held:
            with suppress(OSError):
                _lock_file(folder, sha256).unlink()
            lock.release()


def forget(settings: Settings, sha256s: Iterable[str]) -> None:
    """Delete all that is kept of the audio files with these hashes. Other hashes are passed over."""
    hashes = set(sha256s)
    paths = [path for path in (settings.home / FOLDER).glob("*") if path.name.partition(".")[0] in hashes]
    for path in sorted(paths, key=lambda path: path.suffix != ".lock"):
        path.unlink(missing_ok=True)


def sweep(settings: Settings) -> None:
    """Delete what is past the retention period, and then what was used longest ago, until the rest fits."""
    files = []
    with suppress(FileNotFoundError), os.scandir(settings.home / FOLDER) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # deleted meanwhile
                files.append((time.time() - entry.stat().st_mtime, entry.stat().st_size, entry.path))
    room, kept_days = settings.storage_bytes * _SHARE_OF_QUOTA, settings.retention_days or float("inf")
    for count, (age, size, name) in enumerate(sorted(files)):
        room -= size
        if name.endswith(".lock"):
            stale = age > _UNFINISHED_DAYS * _DAY
        else:
            days = kept_days if name.endswith(".mid") else min(kept_days, _UNFINISHED_DAYS)
            stale = age > days * _DAY or room < 0 or count >= MOST_FILES
        if stale:
            Path(name).unlink(missing_ok=True)


def _lock_file(folder: Path, sha256: str) -> Path:
    return folder / f"{sha256}.lock"
