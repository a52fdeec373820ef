"""Take in a file (the raw body, or the field `file`) or a form of files, counting bytes as they come."""

import asyncio
import hashlib
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

from fastapi import Request
from python_multipart.exceptions import FormParserError

from pianoprint.errors import LimitError
from pianoprint.io.disk import saving
from pianoprint_services.api.forms import FORM_ALLOWANCE, Form, bad_form, boundary_of
from pianoprint_services.rpc.messages import pack_files
from pianoprint_services.runtime.executors import LARGE_FILE
from pianoprint_services.runtime.hangup import chunks
from pianoprint_services.runtime.problems import documented

_FILE = {"type": "string", "format": "binary"}


def file_body(what: str) -> dict[str, Any]:
    """Routes read the body themselves, so FastAPI cannot describe it."""
    return {
        "requestBody": {
            "required": True,
            "description": f"{what}: the raw body under any Content-Type, or the form field `file`.",
            "content": {
                "application/octet-stream": {"schema": _FILE},
                "multipart/form-data": {"schema": _form_schema(["file"])},
            },
        }
    }


def form_body(fields: Iterable[str], description: str) -> dict[str, Any]:
    content = {"multipart/form-data": {"schema": _form_schema(list(fields))}}
    return {"requestBody": {"required": True, "description": description, "content": content}}


def _form_schema(fields: list[str]) -> dict[str, Any]:
    properties = dict.fromkeys(fields, _FILE)
    return {"type": "object", "properties": properties, "required": fields, "additionalProperties": False}


PERFORMANCE_BODY = file_body("A MIDI file, or audio of up to five minutes")
DISK_PROBLEMS: dict[int | str, dict[str, Any]] = {
    507: documented(503)[503] | {"description": "The disk or the quota is full. Nothing was changed."}
}
UPLOAD_PROBLEMS = documented(400, 408, 413, 422, 503) | DISK_PROBLEMS


class Upload:
    """A file that waits its turn: in memory if it is small, else in a nameless file in `folder`.

    `admit` hears how large the file is at least, before and while it arrives, and may refuse it.
    One that will be kept is written straight into `file`.
    """

    def __init__(
        self,
        folder: Path,
        *,
        limit: int,
        setting: str,
        what: str = "file",
        admit: Callable[[int], None] = lambda size: None,
        file: IO[bytes] | None = None,
    ) -> None:
        self._file = file or SpooledTemporaryFile(LARGE_FILE, dir=str(folder))  # noqa: SIM115  (see `close`)
        self._hash = hashlib.sha256()
        self.limit, self.setting, self._what, self._admit = limit, setting, what, admit
        self.size = 0

    async def receive(self, request: Request, *, timeout: float) -> None:
        await _receive(request, {"file": self}, self._check, timeout)

    @property
    def sha256(self) -> str:
        return self._hash.hexdigest()

    def open(self) -> IO[bytes]:
        """The file from its start. It lasts until `close`."""
        self._file.seek(0)
        return self._file

    def read(self) -> bytes:
        return self.open().read()

    def flush(self) -> None:
        self._file.flush()

    def close(self) -> None:
        with suppress(OSError):  # on a full disk, the last bytes fail to be written once more
            self._file.close()

    def write(self, chunk: bytes) -> None:
        self.size += len(chunk)
        self._check(self.size)
        self._hash.update(chunk)
        self._file.write(chunk)

    def review(self, size: int) -> None:
        """After each chunk, on the event loop, a kind of upload may refuse a file of at least this size."""

    def _check(self, size: int) -> None:
        if size > self.limit:
            advice = f"Split it, or raise {self.setting}."
            raise LimitError(
                f"The {self._what} is too large: the limit is {self.limit:,} bytes. {advice}", "too-large"
            )
        self._admit(size)


class Uploads:
    """The files of a form by field, each with its own limit. They are read as one payload, in this order."""

    def __init__(self, files: Mapping[str, Upload]) -> None:
        self._files = files

    async def receive(self, request: Request, *, timeout: float) -> None:
        await _receive(request, self._files, self._check, timeout)

    @property
    def size(self) -> int:
        return sum(file.size for file in self._files.values())

    @property
    def sha256(self) -> str:
        return "".join(file.sha256 for file in self._files.values())

    def read(self) -> bytes:
        return pack_files([file.read() for file in self._files.values()])

    def close(self) -> None:
        for file in self._files.values():
            file.close()

    def _check(self, size: int) -> None:
        if size > sum(file.limit for file in self._files.values()):
            limits = (f"{f.limit:,} bytes for the {field} ({f.setting})" for field, f in self._files.items())
            raise LimitError(f"The form is too large: the limits are {' and '.join(limits)}.", "too-large")


async def _receive(
    request: Request, files: Mapping[str, Upload], check: Callable[[int], None], timeout: float
) -> None:
    boundary = boundary_of(request)
    if not boundary and "file" not in files:
        raise bad_form("is missing", files)
    allowance = FORM_ALLOWANCE if boundary else 0
    check(declared := int(request.headers.get("content-length", 0)) - allowance)
    received = 0
    try:
        form = Form(boundary, {field: file.write for field, file in files.items()}) if boundary else None
        write: Callable[[bytes], object] = form.write if form else files["file"].write
        with saving("the upload"):
            async for chunk in chunks(request, timeout):
                received += len(chunk)
                check(received - allowance)
                if received > LARGE_FILE:  # it goes to the disk, which may be slow
                    await asyncio.to_thread(write, chunk)
                else:
                    write(chunk)
                for file in files.values():
                    file.review(max(file.size, declared) if len(files) == 1 else file.size)
                check(declared)  # a file's first bytes may have set its limit
            for file in files.values():
                file.flush()
        if form:
            form.finish()
    except FormParserError as error:
        raise bad_form(f"cannot be read ({error})", files) from None
