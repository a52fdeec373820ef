"""What an import found in a corpus, and what it left out."""

from pathlib import Path
from typing import Literal, Self

from pydantic import BaseModel, Field

from pianoprint.errors import InputError
from pianoprint.io.files import skipped_note
from pianoprint.models.family import Family

SHOWN = 50  # lines of each kind in a log

Kind = Literal["same-bytes", "same-notes", "near-copy"]
Outcome = Literal["dropped", "grouped", "two-performers", "held-out"]
_KINDS = {
    "same-bytes": "is the same file as",
    "same-notes": "has the same notes as",
    "near-copy": "is the same performance as",
}
_OUTCOMES = {
    "dropped": "It is left out.",
    "grouped": "They stay on one side of every split.",
    "two-performers": "The copies name different performers, so all are left out. Correct the label.",
    "held-out": "The performance is held out, so its copies for training are left out.",
}


class Unreadable(BaseModel):
    file: str
    error: str
    cause: str

    @classmethod
    def of(cls, path: Path, error: InputError, *, root: Path) -> Self:
        return cls(file=label(path, root), error=printable(str(error)), cause=error.cause)


class Duplicate(BaseModel):
    file: str
    of: str
    kind: Kind
    outcome: Outcome


class Holding(BaseModel):
    """The music of one performer."""

    name: str
    recordings: int
    albums: int
    notes: int
    minutes: float
    usable: bool = Field(description="False where there is too little to learn from.")


class ImportReport(BaseModel):
    layout: str = Field(description="How the corpus was understood.")
    sha256: str = Field(description="Of the notes and labels that are used; not of paths or order.")
    listed: int = Field(description="Recordings or charts in the corpus.")
    recordings: int = Field(description="Those that are used.")
    versions: int = Field(description="Further transcriptions of those.")
    held_out: int = Field(description="Those that the corpus keeps for validation or testing.")
    performers: list[Holding]
    unreadable: list[Unreadable]
    duplicates: list[Duplicate]
    warnings: list[str]
    family: Family = "performers"
    charts: int = Field(default=0, description="In a corpus of charts, those that are used.")

    def lines(self, most: int | None = SHOWN) -> list[str]:
        usable = sum(performer.usable for performer in self.performers)
        lines = [
            f"Layout: {self.layout}.",
            f"Using {self.recordings:,} of {self.listed:,} recordings. Performers: {usable:,}. "
            f"Held out: {self.held_out:,}. Other transcriptions: {self.versions:,}.",
        ]
        if self.family == "charts":
            lines[1] = f"Using {self.charts:,} of {self.listed:,} charts."
        for found in (
            [f"{fault.file}: {fault.error}" for fault in self.unreadable],
            [f"{d.file} {_KINDS[d.kind]} {d.of}. {_OUTCOMES[d.outcome]}" for d in self.duplicates],
            self.warnings,
        ):
            lines += found[:most]
            if most is not None and len(found) > most:
                lines.append(f"And {len(found) - most:,} more like these.")
        return lines


def twins_note(audio: list[str]) -> list[str]:
    return skipped_note(audio, "audio, for which the MIDI file of the same name is used")


def label(path: Path, root: Path) -> str:
    return printable((path.relative_to(root) if path.is_relative_to(root) else path).as_posix())


def printable(text: str) -> str:
    """A file name that is not UTF-8 cannot go into JSON as it is."""
    return text.encode(errors="replace").decode()
