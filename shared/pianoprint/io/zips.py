"""Reading a zip within the limits, without unpacking it to disk."""

import io
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipExtFile, ZipFile, ZipInfo

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.errors import InputError, LimitError
from pianoprint.limits import Limits

_ENCRYPTED = 0x1
_UTF8_NAME = 0x800
_DAMAGE = (BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, struct.error)
_LOCAL_HEADER = struct.Struct("<26xHH")  # it ends with the lengths of the name and the extra field
_PLACE = ("header_offset", "flag_bits", "compress_type", "compress_size", "file_size", "CRC")

Place = dict[str, int]


@contextmanager
def open_zip(path: Path, *, limits: Limits) -> Iterator[ZipFile]:
    """Open a zip that is within the limits on files and on unpacked size."""
    with _CountingReader(path, limits) as file:
        try:
            archive = ZipFile(file)
        except LimitError:
            raise
        except _DAMAGE:
            message = "this zip is damaged, or is no zip. Copy it or make it again."
            raise InputError(message, "bad-zip") from None
        file.counting = False
        members = archive.infolist()
        if sum(not member.filename.endswith("/") for member in members) > limits.max_zip_files:
            raise _too_many(limits)
        if (size := sum(member.file_size for member in members)) > limits.max_zip_bytes:
            raise LimitError(
                f"this zip unpacks to {size:,} bytes, past the limit of {limits.max_zip_bytes:,}. "
                "Split it, or raise PIANOPRINT_MAX_ZIP_BYTES.",
                "zip-too-large",
            )
        with archive:
            yield archive


def member_name(member: ZipInfo) -> str:
    """A member's path with forward slashes. It is a label, and not safe to write to."""
    name = member.filename
    if not name.isascii() and not member.flag_bits & _UTF8_NAME and name == member.orig_filename:
        from bs4.dammit import UnicodeDammit

        # macOS writes UTF-8 names without setting the flag that says so.
        name = UnicodeDammit(name.encode("cp437"), user_encodings=["utf-8", "cp437"]).unicode_markup or name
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


def read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    """A member's bytes, and never more of them than its header declares."""
    return _read(member, lambda: archive.open(member))


def place_of(member: ZipInfo) -> Place:
    """What `read_place` needs to find a member again."""
    return {field: getattr(member, field) for field in _PLACE}


def read_place(path: Path, place: Place) -> bytes:
    """Like `read_member`, but without the zip's directory, whose time and memory grow with its files."""
    member = ZipInfo()
    for field in _PLACE:
        setattr(member, field, place[field])
    with path.open("rb") as file:

        def opened() -> ZipExtFile:
            if member.header_offset < 0:
                raise BadZipFile
            file.seek(member.header_offset)
            file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
            return ZipExtFile(file, "r", member)

        return _read(member, opened)


def _read(member: ZipInfo, opened: Callable[[], IO[bytes] | ZipExtFile]) -> bytes:
    stop_if_cancelled()
    if member.flag_bits & _ENCRYPTED:
        raise InputError("this file has a password. Unpack the zip and name the folder.", "bad-zip")
    # zipfile can bound what it inflates, but not what bzip2 or LZMA expand to.
    if member.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        message = "this file is not compressed by the usual Deflate. Unpack the zip and name the folder."
        raise InputError(message, "bad-zip")
    try:
        with opened() as file:
            return file.read(member.file_size)
    except _DAMAGE:
        message = "this file is damaged inside its zip. Copy the zip or make it again."
        raise InputError(message, "bad-zip") from None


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
