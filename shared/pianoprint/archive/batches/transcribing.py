"""One audio file's work: from the original to the notes and the listening copy that its batch keeps."""

import logging
import multiprocessing
import shutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from tempfile import TemporaryFile
from typing import IO

from pianoprint.archive.batches.archive_roots import open_original
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.members import Member, original_path
from pianoprint.audio.reading import Reader
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.files import as_input_error
from pianoprint.io.sizes import check_size
from pianoprint.io.zips import member_at, open_member
from pianoprint.settings import Settings

TRIES = 2
LOOK = 0.5  # seconds between reports
KILLED = (
    "this file killed the process that read it, twice. It may need more memory than the worker has. "
    "Split it or save it again, and send it in a new batch."
)

log = logging.getLogger(__name__)


class BatchTranscriber:
    """Works in a child process, so that a decoder's crash costs one file.

    The child takes file after file, to load the network only once. `close` gives its memory back.
    """

    def __init__(self, folder: BatchFolder, settings: Settings) -> None:
        self._folder, self._settings = folder, settings
        self._child: tuple[BaseProcess, Connection] | None = None

    def transcribe_once(self, member: Member, progress: Callable[[float], None]) -> None:
        """Leave the file's notes in the folder, or else why it has none. `progress` gets the share done.

        A fault of the home folder or of the transcriber is not the file's, and is raised.
        """
        from filelock import FileLock, Timeout

        folder, audio = self._folder, member["audio"]
        lock = FileLock(folder.runs / f"{audio}.lock")  # rows of one file may be in the hands of two workers
        while True:
            try:
                lock.acquire(LOOK)
                break
            except Timeout:
                progress(0)
        try:
            if folder.notes(audio).exists() or folder.failure(audio).exists():
                return
            outcomes = (self._ask(member, progress) for _ in range(TRIES))
            outcome = next((each for each in outcomes if each is not None), KILLED)
            if isinstance(outcome, str):
                folder.listening_copy(audio).unlink(missing_ok=True)
                disk.replace_file(folder.failure(audio), outcome.encode(errors="replace"))
            else:
                disk.replace_file(folder.notes(audio), outcome)
        except BaseException:
            self.close()  # while the lock is held, since the child may still be writing
            raise
        finally:
            lock.release()

    def close(self) -> None:
        if self._child:
            (process, line), self._child = self._child, None
            process.kill()
            process.join()
            line.close()

    def _ask(self, member: Member, progress: Callable[[float], None]) -> bytes | str | None:
        """The notes, why there are none, or None if the child died."""
        line, share = self._line(), 0.0
        with suppress(ConnectionError):  # the reading below finds that it died
            line.send(member)
        while True:
            if line.poll(LOOK):
                try:
                    said: float | bytes | str | Exception = line.recv()
                except (EOFError, ConnectionError):
                    self.close()
                    return None
                if isinstance(said, Exception):
                    raise said
                if isinstance(said, bytes | str):
                    return said
                share = said
            progress(share)

    def _line(self) -> Connection:
        if not (self._child and self._child[0].is_alive()):
            self.close()
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            ours, theirs = context.Pipe()
            arguments = (self._folder, self._settings, theirs, ours)
            process = context.Process(target=_serve, args=arguments)  # type: ignore[attr-defined]
            process.start()
            theirs.close()
            self._child = process, ours
        return self._child[1]


def _serve(folder: BatchFolder, settings: Settings, parent: Connection, parents_end: Connection) -> None:
    parents_end.close()  # or this copy of it would hide the parent's death
    with suppress(EOFError, ConnectionError):
        while True:
            _work(folder, parent.recv(), settings, parent)


def _work(folder: BatchFolder, member: Member, settings: Settings, parent: Connection) -> None:
    def progress(done: float, total: float) -> None:
        parent.send(min(done / total, 1.0) if total else 0.0)

    try:
        from pianoprint.audio.transcribe import transcribe  # here, so that the parent stays small

        with _opened(folder, member, settings) as file:
            sha256 = _hash(file, settings)
            (folder.hashes / sha256).touch()  # first, so that a half-made transcription is forgotten too
            copy = folder.listening_copy(member["audio"])
            parent.send(transcribe(file, settings, progress=progress, listening_copy=copy, sha256=sha256))
    except InputError as error:
        parent.send(error if error.cause == "not_installed" else str(error))
    except (OSError, ImportError) as error:
        parent.send(error)
    except Exception as error:
        log.exception("Transcribing failed.")
        advice = "The job's log has the details."
        parent.send(f"this file made the transcriber fail with {type(error).__name__}. {advice}")


@contextmanager
def _opened(folder: BatchFolder, member: Member, settings: Settings) -> Iterator[IO[bytes]]:
    if path := original_path(member):
        with open_original(path) as file:
            check_size(file.seek(0, 2), settings, "audio")
            yield file
        return
    check_size(member["place"]["file_size"], settings, "audio")
    # Unpacked, since a decoder seeks, and going back in a compressed member starts it over.
    with folder.upload.open("rb") as upload, TemporaryFile(dir=folder.runs) as file:
        with open_member(upload, member_at(member["place"])) as packed:
            shutil.copyfileobj(packed, file)
        yield file


def _hash(file: IO[bytes], settings: Settings) -> str:
    """This is the first to read every byte, so it is what meets a bad sector of the archive's disk."""
    try:
        return Reader(file).sha256(settings)
    except OSError as error:
        raise as_input_error(error) from None
