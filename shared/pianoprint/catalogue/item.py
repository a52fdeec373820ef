"""One row of a catalogue, with what the model and a reviewer made of it. Exports are written from these."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, model_validator

from pianoprint.attribution.answer import Attribution
from pianoprint.names import names_in

Status = Literal["waiting", "attributed", "failed", "no-file"]
Finding = Literal["agrees", "doubts", "unsure", "unknown"]
Action = Literal["accepted", "rejected", "corrected", "kept"]


class Listed(BaseModel):
    """What the catalogue says of a recording."""

    line: int = Field(description="Where the row starts in the CSV.")
    cells: list[str] = Field(description="The whole row as it was saved, one cell for each heading.")
    file: str = Field(description="The file's name as the row gives it.")
    identifier: str | None = None
    performer: str | None = Field(default=None, description="The present attribution.")
    uri: str | None = Field(default=None, description="The archive's own identifier for that performer.")
    shortlist: list[str] = []
    start: float | None = None
    end: float | None = None


class Audit(BaseModel):
    """How the present attribution stands up."""

    finding: Finding = Field(description="`unknown` where the model does not know that performer.")
    performer: str | None = Field(description="The present attribution, as the model spells it.")
    probability: float | None = Field(description="What the model gives that performer.")
    reason: str


class NamedPerformer(BaseModel):
    name: str
    uri: str | None = None


class Turn(BaseModel):
    """A decision, its withdrawal or a note, as a row's history keeps it."""

    action: Action | Literal["withdrawn", "noted"]
    performers: list[NamedPerformer] = Field(
        default=[], description="Who plays. Empty where it only rejects."
    )
    performer: str | None = Field(default=None, description='Their names, with "; " between them.')
    uri: str | None = Field(default=None, description="The performer's, where there is only one.")
    note: str = ""
    reviewer: str
    time: datetime
    rejected: str | None = Field(default=None, description="The suggestion that `rejected` turned down.")

    @model_validator(mode="after")
    def _name_both_ways(self) -> Self:
        if self.performers:
            self.performer = "; ".join(performer.name for performer in self.performers)
            if len(self.performers) == 1:
                self.uri = self.performers[0].uri
        elif self.performer:
            # 0.2.0 stored only the text. Its URI cannot be told to be one person's among several.
            if len(names := names_in(self.performer)) > 1 and self.action != "accepted":
                self.performers = [NamedPerformer(name=name) for name in names]
            elif names:
                self.performers = [NamedPerformer(name=self.performer, uri=self.uri)]
        return self


class Decision(Turn):
    """A person's word on the model's suggestion. `kept` upholds the catalogue's label."""

    action: Action


class Item(BaseModel):
    number: int = Field(description="From 1: the catalogue's rows in order, then the files that have none.")
    status: Status
    file: str | None = Field(description="The path within the zip or folder. Null where a row has no file.")
    listed: Listed | None = Field(default=None, description="Null where a file has no row.")
    has_audio: bool = Field(default=False, description="Whether the batch made a listening copy of its file.")
    attribution: Attribution | None = None
    attributed: datetime | None = None
    error: str | None = None
    audit: Audit | None = Field(default=None, description="Null where the row names no performer.")
    same_as: list[int] = Field(default=[], description="The other rows that share music with this one.")
    attention: float = Field(default=0, description="From 0 to 1: how much the row deserves a look.")
    decision: Decision | None = None
    note: str = Field(default="", description="The decision's note, or one left on an undecided row.")
    revision: int = Field(default=0, description="How often reviewers have changed the row.")
