"""Where a row's file is, as the row's record keeps it.

For MIDI that is its place in the batch's zip. For audio it is the number under which the batch keeps what
it makes of the file, and either the original's path or its place in the upload.
"""

import os
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote_to_bytes

from pianoprint.io.zips import Place

Member = dict[str, Any]


def uploaded_audio(number: int, place: Place) -> Member:
    return {"audio": number, "place": place}


def audio_in_place(number: int, path: Path) -> Member:
    return {"audio": number, "path": quote(os.fsencode(path))}  # a path need not be UTF-8, and JSON must


def audio_number(member: Member) -> int | None:
    return member.get("audio")


def original_path(member: Member) -> Path | None:
    return Path(os.fsdecode(unquote_to_bytes(member["path"]))) if "path" in member else None
