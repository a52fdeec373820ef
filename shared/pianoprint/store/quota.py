"""How much users store, and whether there is room for more."""

import errno
import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from pianoprint.io import disk
from pianoprint.settings import Settings

DEFAULT_QUOTA: int = Settings.model_fields["storage_bytes"].default


class Use(BaseModel):
    """Sizes are in bytes."""

    corpora: int
    batches: int
    studies: int
    models: int = Field(description="Users' own. The shipped ones do not count.")
    transcriptions: int = Field(default=0, description="Transcription jobs, and notes kept from audio.")
    total: int
    quota: int
    retention_days: float | None = Field(description="How long ended jobs are kept. Null means for good.")

    def admit(self, adding: int) -> None:
        """Refuse what would pass the quota. A job, whose size is not known yet, asks for 0."""
        if self.total + max(adding, 1) > self.quota:
            wanted = f"{adding:,} more bytes" if adding > 0 else "more"
            message = (
                f"There is no room for {wanted}: {self.total:,} bytes are stored, and the quota is "
                f"{self.quota:,}. Delete a corpus, batch, study or model, or raise PIANOPRINT_STORAGE_BYTES."
            )
            raise disk.DiskFullError(errno.EDQUOT, message)


class _Start(BaseModel):
    """What the home folder held when it first came under a quota."""

    format_version: Literal[1] = 1
    bytes: int


def check_room(settings: Settings, adding: int) -> None:
    """Raise DiskFullError unless `adding` more bytes may be stored."""
    measure(settings).admit(adding)


def measure(settings: Settings) -> Use:
    """One stat for each file. A corpus and a batch's upload each stay one zip, so there are few."""
    sizes = {kind: _size(settings.home / kind) for kind in ("corpora", "batches", "studies", "models")}
    sizes["transcriptions"] = sum(
        _size(settings.home / name) for name in ("transcriptions", "transcription-jobs")
    )
    total = sum(sizes.values())
    quota = settings.storage_bytes
    held_before = _held_before(settings.home, total)
    if quota == DEFAULT_QUOTA:
        quota += held_before  # a limit that nobody chose must not stop an installation that is upgraded
    return Use(**sizes, total=total, quota=quota, retention_days=settings.retention_days)


def _held_before(home: Path, total: int) -> int:
    path = home / "quota.json"
    if (start := disk.read_record(path, _Start, what="file")) is None:
        start = _Start(bytes=total)
        with suppress(OSError):  # the use of a full disk must still be shown
            disk.write_record(path, start)
    return start.bytes


def _size(folder: Path | str) -> int:
    """Drafts in `scratch` are left out: they are what is asking for room."""
    size = 0
    with suppress(FileNotFoundError, NotADirectoryError), os.scandir(folder) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):  # deleted meanwhile
                if not entry.is_dir(follow_symlinks=False):
                    size += entry.stat(follow_symlinks=False).st_size
                elif entry.name != "scratch":
                    size += _size(entry.path)
    return size
