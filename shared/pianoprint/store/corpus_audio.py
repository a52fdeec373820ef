"""A stored corpus keeps the notes of its audio, and not the sound.

Each transcription takes the name of its audio file, so that the corpus's tables and layout still hold.
"""

import shutil
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pianoprint.attribution.inputs import Transcribe, read_as_midi
from pianoprint.audio.formats import HEAD_BYTES, is_audio
from pianoprint.corpus.report import Unreadable, printable
from pianoprint.errors import InputError
from pianoprint.io.files import Source, is_audio_name, is_midi
from pianoprint.io.zips import member_name, open_member, open_zip, read_member
from pianoprint.limits import Limits
from pianoprint.performance.origin import origin_of


def audio_members(zip: Path, *, limits: Limits) -> list[ZipInfo]:
    with open_zip(zip, limits=limits) as archive:
        return [member for member in archive.infolist() if _is_audio(archive, member)]


def without_audio(
    zip: Path, target: Path, used: Collection[Source], *, limits: Limits, transcribe: Transcribe | None
) -> list[Unreadable]:
    """Copy a zip, and return the audio that could not be transcribed. That, like unused audio, is emptied."""
    wanted = {source.member.header_offset for source in used if source.member}
    failed = []
    with open_zip(zip, limits=limits) as archive, ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as copy:
        for member in archive.infolist():
            name = printable(member_name(member))
            data: bytes | InputError = b""
            if not _is_audio(archive, member):
                try:
                    with open_member(archive, member) as file, copy.open(name, "w") as into:
                        shutil.copyfileobj(file, into)
                    continue
                except InputError as error:
                    data = error
            elif member.header_offset in wanted:
                [(_, data)] = read_as_midi([Source(zip, member)], limits=limits, transcribe=transcribe)
            if isinstance(data, InputError):
                failed.append(Unreadable(file=name, error=printable(str(data)), cause=data.cause))
            if name not in copy.NameToInfo:
                copy.writestr(name, data if isinstance(data, bytes) else b"")
    return failed


def transcribed_in(zip: Path, *, limits: Limits) -> list[str]:
    """The sha256 of each audio file whose notes a stored corpus holds."""
    found = []
    with suppress(InputError), open_zip(zip, limits=limits) as archive:
        for member in archive.infolist():
            if is_audio_name(member.filename) and member.file_size <= limits.max_midi_bytes:
                with suppress(InputError):
                    if origin := origin_of(read_member(archive, member)):
                        found.append(origin.sha256)
    return found


def _is_audio(archive: ZipFile, member: ZipInfo) -> bool:
    if not is_midi(member.filename):
        return is_audio_name(member.filename)
    with suppress(InputError), open_member(archive, member) as file:  # the import names what cannot be read
        return is_audio(file.read(HEAD_BYTES))
    return False
