"""Finished studies: each is a folder with a report, its tables and a list of them."""

import re
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field

from pianoprint.errors import NotFoundError
from pianoprint.io import disk

REPORT, TABLES, CONTENTS = "report.html", "tables", "study.json"


class PartOutcome(BaseModel):
    part: str
    tables: list[str]
    skipped: str | None = Field(description="Why the part could not run, and what to do.")


class Contents(BaseModel):
    format_version: Literal[1] = 1
    parts: list[PartOutcome]


class Studies:
    """The studies that jobs have made, each under its job's id."""

    def __init__(self, home: Path) -> None:
        self._root = home / "studies"

    def has(self, study: str) -> bool:
        return bool(re.fullmatch("[0-9a-f]{1,64}", study)) and (self._root / study).is_dir()

    def keep(self, study: str, folder: Path) -> None:
        disk.move(folder, self._root / study)

    def contents(self, study: str) -> Contents:
        return Contents.model_validate_json((self._folder(study) / CONTENTS).read_bytes())

    def report(self, study: str) -> bytes:
        return (self._folder(study) / REPORT).read_bytes()

    def table(self, study: str, name: str) -> bytes:
        names = [table for part in self.contents(study).parts for table in part.tables]
        if name not in names:
            raise NotFoundError(
                f'This study has no table "{name[:100]}". It has: {", ".join(names) or "none"}.',
                "unknown-table",
            )
        return (self._folder(study) / TABLES / name).read_bytes()

    def delete(self, study: str) -> None:
        with disk.locked(self._root), disk.scratch(self._root) as scratch:
            self._folder(study).rename(scratch / study)

    def _folder(self, study: str) -> Path:
        if not self.has(study):
            advice = "It was deleted, or this job is not a study. POST /v1/studies makes one."
            raise NotFoundError(f'No study "{study[:100]}". {advice}', "unknown-study")
        return self._root / study
