"""Reading a zip within the limits, without unpacking it to disk."""

import io
import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, cast
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipExtFile, ZipFile, ZipInfo

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.errors import InputError, LimitError
from pianoprint.io.sizes import check_size
from pianoprint.io.text import decoded
from pianoprint.limits import Limits

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_BAD_DATA = (BadZipFile, zlib.error, EOFError)
_BAD_HEADER = (*_BAD_DATA, NotImplementedError, ValueError, OverflowError, struct.error)
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field
_PLACE = ("header_offset", "flag_bits", "compress_type", "compress_size", "file_size", "CRC")

Place = dict[str, int]


@contextmanager
def open_zip(path: Path, *, limits: Limits) -> Iterator[ZipFile]:
    """Open a zip that is within the limits on files and on unpacked size."""
    with _CountingReader(path, limits) as file:
        archive = zip_in(file, if_damaged="this zip is damaged, or is no zip. Copy it or make it again.")
        file.counting = False
        members = archive.infolist()
        if sum(not member.filename.endswith("/") for member in members) > limits.max_zip_files:
            raise _too_many(limits)
        size = sum(member.file_size for member in members)
        check_size(size, limits, "zip", what="this zip, unpacked,", cause="zip-too-large")
        with archive:
            yield archive


def zip_in(file: IO[bytes], *, if_damaged: str) -> ZipFile:
    """The caller bounds the number of members and their size."""
    try:
        return ZipFile(file)
    except LimitError:
        raise
    except _BAD_HEADER:
        raise InputError(if_damaged, "bad-zip") from None


def member_name(member: ZipInfo) -> str:
    """A member's path with forward slashes. It is a label, and not safe to write to."""
    name = member.filename
    if not name.isascii() and not member.flag_bits & _UTF8_NAME and name == member.orig_filename:
        # macOS writes UTF-8 names without setting the flag that says so.
        name = decoded(name.encode("cp437"), otherwise="cp437") or name
    return name.replace("\\", "/")


def member_parts(member: ZipInfo) -> tuple[str, ...]:
    """The folders and the name of a member. A path that would lead out of the zip is refused."""
    name = member_name(member)
    parts = tuple(part for part in name.split("/") if part not in ("", "."))
    if ".." in parts or name.startswith("/") or name[1:3] == ":/":
        raise InputError(
            f'this zip holds "{name[:200]}", which lies outside it. Zip the folder again from within.',
            "bad-zip",
        )
    return parts


def read_member(archive: ZipFile | IO[bytes], member: ZipInfo) -> bytes:
    """A member's bytes, and never more of them than its header declares."""
    with open_member(archive, member) as file:
        return file.read(member.file_size)


def place_of(member: ZipInfo) -> Place:
    """What `read_place` needs to find a member again."""
    return {field: getattr(member, field) for field in _PLACE}


def member_at(place: Place) -> ZipInfo:
    member = ZipInfo()
    for field in _PLACE:
        setattr(member, field, place[field])
    return member


def read_place(path: Path, place: Place) -> bytes:
    with path.open("rb") as file:
        return read_member(file, member_at(place))


@contextmanager
def open_member(archive: ZipFile | IO[bytes], member: ZipInfo) -> Iterator[IO[bytes]]:
    """Given the zip as a plain file, this skips its directory, whose time and memory grow with its files."""
    stop_if_cancelled()
    if member.flag_bits & _ENCRYPTED:
        raise InputError("this file has a password. Unpack the zip and name the folder.", "bad-zip")
    # zipfile can bound what it inflates, but not what bzip2 or LZMA expand to.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        message = "this file is not compressed by the usual Deflate. Unpack the zip and name the folder."
        raise InputError(message, "bad-zip")
    file = None
    try:
        with archive.open(member) if isinstance(archive, ZipFile) else _at_offset(archive, member) as file:
            yield file
    except _BAD_HEADER as error:
        if file and not isinstance(error, _BAD_DATA):
            raise  # the reader's own, and no fault of the zip
        message = "this file is damaged inside its zip. Copy the zip or make it again."
        raise InputError(message, "bad-zip") from None


def _at_offset(file: IO[bytes], member: ZipInfo) -> IO[bytes]:
    if member.header_offset < 0:
        raise BadZipFile
    file.seek(member.header_offset)
    file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
    return cast(IO[bytes], ZipExtFile(file, "r", member))


class _CountingReader(io.BufferedReader):
    """Refuses a directory of millions of entries before zipfile builds an object for each."""

    def __init__(self, path: Path, limits: Limits) -> None:
        super().__init__(io.FileIO(path))
        self.limits = limits
        self.counting = True

    def read(self, size: int | None = -1, /) -> bytes:
        data = super().read(size)
        # Loose, since folders have entries too. The exact count follows.
        if self.counting and data.count(b"PK\x01\x02") > 2 * self.limits.max_zip_files + 2000:
            raise _too_many(self.limits)
        return data


def _too_many(limits: Limits) -> LimitError:
    return LimitError(
        f"this zip holds more than {limits.max_zip_files:,} files. "
        "Split it, or raise PIANOPRINT_MAX_ZIP_FILES.",
        "zip-too-many-files",
    )
