"""A transcription job's files, in transcription-jobs/<id> under the home folder."""

import shutil
from contextlib import suppress
from pathlib import Path
from typing import Self

ROOT = "transcription-jobs"


class TranscriptionFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.upload = path / "upload"  # there until the job ends
        self.pending = path / "pending"  # there until the job's record is known to be stored
        self.midi = path / "notes.mid"
        self.listening_copy = path / "listening.opus"

    @classmethod
    def of(cls, home: Path, job: str) -> Self:
        return cls(home / ROOT / job)

    def release(self) -> None:
        """Remove what only the work needed."""
        self.upload.unlink(missing_ok=True)
        with suppress(OSError):  # it is empty unless the job made something
            self.path.rmdir()

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
