"""A batch's files, in batches/<id> under the home folder."""

import shutil
from pathlib import Path


class BatchFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.zip = path / "files.zip"
        self.model = path / "model"  # a copy, so that publishing or deleting a version changes no batch
        self.runs = path / "runs"  # what finds the same performance, in a file for each chunk
        self.pending = path / "pending"  # there until the batch's record is known to be stored

    @classmethod
    def of(cls, home: Path, batch: str) -> "BatchFolder":
        return cls(home / "batches" / batch)

    def release(self) -> None:
        """Remove what only the work needed."""
        for folder in (self.model, self.runs):
            shutil.rmtree(folder, ignore_errors=True)

    def delete(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
