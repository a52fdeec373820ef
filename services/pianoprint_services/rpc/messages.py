"""What crosses the wire. Every message is one line of JSON, then plain bytes."""

from typing import Any, Literal, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pianoprint.limits import Limits
from pianoprint.performance.cleanup import HIGHEST_KEY, LONGEST_NOTE, LOWEST_KEY, Changes
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import AudioOrigin
from pianoprint.performance.recording import Recording

FILE_HEAD = 8  # bytes: the length that comes before each of several files
LONGEST_LINE = 2**20  # bytes: the longest query that the gateway takes still fits, however it is escaped
COLUMNS = ("<f8", "<f8", "u1", "u1")  # onset, offset, pitch, velocity
NOTE_BYTES = 2 * sum(np.dtype(kind).itemsize for kind in COLUMNS)  # a note goes both merged and as struck
BEAT = b" "  # sent ahead of a slow reply to show that the service is alive; JSON ignores it
BEAT_SECONDS = 0.5

Bytes = bytes | bytearray | memoryview


class WireError(ValueError):
    """A message that no gateway or service of this release would send."""


class Head(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: Literal[1] = 1

    def line(self) -> bytes:
        return self.model_dump_json().encode() + b"\n"


class Call(Head):
    """Followed by a MIDI file for the cleanup service, else by a recording, another file or nothing."""

    options: dict[str, Any]
    start: float | None = None
    end: float | None = None


class Fault(BaseModel):
    status: int
    cause: str
    detail: str
    retry_after: str = "1"  # for a 503


class Reply(Head):
    """Followed by the answer, unless there is a fault."""

    release: str
    model: tuple[str, ...] = ()
    fault: Fault | None = None


class _Notes(Head):
    """Followed by the four columns of the merged notes, those of the notes as struck, and any origin.

    An origin is not in the line, where a service that knows of none would overlook it and be too sure.
    """

    merged: int = Field(ge=0)
    struck: int = Field(ge=0)
    origin_bytes: int = Field(default=0, ge=0)
    changes: Changes
    warnings: list[str]
    sha256: str


Kind = TypeVar("Kind", bound=Head)


def split(message: Bytes, kind: type[Kind]) -> tuple[Kind, memoryview]:
    """The first line, and a view of the rest."""
    view = memoryview(message)
    for reach in (4096, LONGEST_LINE):  # a view cannot be searched, and nearly every line is short
        line, ended, _ = bytes(view[:reach]).partition(b"\n")
        if ended:
            try:
                return kind.model_validate_json(line), view[len(line) + 1 :]
            except ValidationError as error:
                raise unreadable(error) from None
    raise WireError("The message does not begin with a line of JSON.")


def unreadable(error: ValidationError) -> WireError:
    fault = error.errors()[0]
    return WireError(f"The message cannot be read: {' '.join(map(str, [*fault['loc'], fault['msg']]))}.")


def pack_recording(recording: Recording) -> bytes:
    origin = recording.audio.model_dump_json().encode() if recording.audio else b""
    head = _Notes(
        merged=len(recording.performance),
        struck=len(recording.struck),
        origin_bytes=len(origin),
        changes=recording.changes,
        warnings=recording.warnings,
        sha256=recording.sha256,
    )
    columns = (
        np.ascontiguousarray(column, kind).data
        for notes in (recording.performance, recording.struck)
        for column, kind in zip(
            (notes.onset, notes.offset, notes.pitch, notes.velocity), COLUMNS, strict=True
        )
    )
    return b"".join([head.line(), *columns, origin])


def unpack_recording(message: Bytes, limits: Limits) -> Recording:
    head, rest = split(message, _Notes)
    size = NOTE_BYTES // 2
    end = (head.merged + head.struck) * size
    if len(rest) != end + head.origin_bytes:
        raise WireError(f"{len(rest):,} bytes are not {head.merged:,} and {head.struck:,} notes.")
    merged = _unpack_notes(rest[: head.merged * size], head.merged, limits)
    struck = _unpack_notes(rest[head.merged * size : end], head.struck, limits)
    try:
        audio = AudioOrigin.model_validate_json(bytes(rest[end:])) if head.origin_bytes else None
    except ValidationError as error:
        raise unreadable(error) from None
    return Recording(merged, head.changes, head.warnings, head.sha256, struck, audio)


def _unpack_notes(data: memoryview, count: int, limits: Limits) -> Performance:
    if count > limits.max_notes:
        raise WireError(f"{count:,} notes are more than PIANOPRINT_MAX_NOTES allows here.")
    columns: list[Any] = []
    for kind, wide in zip(COLUMNS, (np.float64, np.float64, np.int64, np.int64), strict=True):
        column = np.frombuffer(data, kind, count)
        columns.append(column.astype(wide))  # a copy, so aligned as the original was: sums round the same
        data = data[column.nbytes :]
    notes = Performance(*columns)
    # The stages size their arrays by time and index them by pitch. Each comparison is false for a NaN.
    if count and not (
        notes.onset[0] >= 0
        and (notes.onset[1:] >= notes.onset[:-1]).all()
        and (notes.offset > notes.onset).all()
        and notes.offset.max() <= limits.max_hours * 3600 + LONGEST_NOTE
        and LOWEST_KEY <= notes.pitch.min() <= notes.pitch.max() <= HIGHEST_KEY
        and notes.velocity.max() <= 127
    ):
        raise WireError("The notes are out of order, out of range, or past PIANOPRINT_MAX_HOURS here.")
    return notes


def pack_files(files: list[bytes]) -> bytes:
    return b"".join(part for file in files for part in (len(file).to_bytes(FILE_HEAD, "little"), file))


def unpack_files(payload: Bytes, count: int) -> list[bytes]:
    files, end = [], 0
    for _ in range(count):
        start = end + FILE_HEAD
        end = start + int.from_bytes(payload[end:start], "little")
        files.append(bytes(payload[start:end]))
    if end != len(payload):
        raise WireError(f"The call does not hold {count} files.")
    return files
