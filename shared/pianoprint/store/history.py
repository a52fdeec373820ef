"""Which version a model's name points at, and how it came to."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from pydantic import BaseModel, Field

# The shipped version goes by this word and not by its hash, which changes with each release.
SHIPPED_VERSION = "shipped"

Reference = Annotated[str, Field(pattern=rf"^(?:[0-9a-f]{{12}}|{SHIPPED_VERSION})$")]
Action = Literal["published", "imported", "promoted", "rolled-back", "deleted"]


class Change(BaseModel):
    at: datetime
    action: Action
    version: str


class Pointer(BaseModel):
    format_version: Literal[1] = 1
    name: str
    versions: list[Reference] = []  # oldest first
    trail: list[Reference] = []  # the last is current, and a rollback goes to the one before
    changes: list[Change] = []

    def point_at(self, version: str, action: Action) -> None:
        if version not in self.versions:
            self.versions.append(version)
        if self.trail[-1:] != [version]:
            self.trail.append(version)
            self.note(action, version)

    def note(self, action: Action, version: str) -> None:
        self.changes.append(Change(at=datetime.now(UTC), action=action, version=version))


class Version(BaseModel):
    version: str
    current: bool = Field(description="Whether the name answers with this version.")
    shipped: bool
    damaged: bool
    added: datetime | None = Field(description="Null for the shipped version.")
    performers: int
    description: str


class History(BaseModel):
    name: str
    versions: list[Version] = Field(description="Newest first.")
    changes: list[Change] = Field(description="Newest first.")
