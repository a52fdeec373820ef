"""An audio file's bytes, read in as few passes as can be: going back in a zip member unpacks it again."""

import hashlib
import os
from functools import cached_property
from typing import IO

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.io.sizes import check_size
from pianoprint.limits import Limits

_CHUNK = 2**20


class Reader:
    """A seekable file, read by position.

    Most formats make FFmpeg look at the file's end before it starts. So a seek costs nothing until a read
    follows, and the end is remembered from the pass that makes the hash.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self._tail = file, b""

    @cached_property
    def size(self) -> int:
        return self._file.seek(0, os.SEEK_END)

    def sha256(self, limits: Limits) -> str:
        digest, size, tail = hashlib.sha256(), 0, (b"", b"")
        self._file.seek(0)
        while chunk := self._file.read(_CHUNK):
            stop_if_cancelled()
            check_size(size := size + len(chunk), limits, "audio")
            digest.update(chunk)
            tail = (tail[1], chunk)
        self.size, self._tail = size, b"".join(tail)
        return digest.hexdigest()

    def read_at(self, position: int, count: int) -> bytes:
        if (into_tail := position - (self.size - len(self._tail))) >= 0:
            return self._tail[into_tail : into_tail + count]
        self._file.seek(position)
        return self._file.read(count)

    def view(self, start: int) -> "View":
        return View(self, start)


class View:
    """The file from `start` on, as FFmpeg is given it. It has no name, so a wrong suffix cannot mislead."""

    def __init__(self, reader: Reader, start: int) -> None:
        self._reader, self._start, self._position = reader, start, 0

    def read(self, count: int) -> bytes:
        data = self._reader.read_at(self._start + self._position, count)
        self._position += len(data)
        return data

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        base = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._reader.size - self._start}
        self._position = max(base[whence] + offset, 0)
        return self._position

    def tell(self) -> int:
        return self._position
