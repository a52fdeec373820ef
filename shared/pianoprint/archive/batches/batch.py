"""A batch as clients see it: what is asked for, and how it stands."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from pianoprint.archive.jobs.job import State
from pianoprint.attribution.answer import ModelVersion
from pianoprint.catalogue.item import Action, Item, NamedPerformer
from pianoprint.store.corpora import Corpus

NO_CATALOGUE = "none"
Order = Literal["attention", "catalogue"]
Only = Literal[
    "rows", "waiting", "attributed", "failed", "no_file", "no_row", "unlabelled",
    "agrees", "doubts", "unsure", "unknown", "same", "decided", "undecided",
]  # fmt: skip


class BatchRequest(BaseModel):
    name: str = Field(default="", max_length=200, description="What to call the batch in lists.")
    model: str = Field(default="default", description="One of the names at /v1/models.")
    candidate: list[str] = Field(
        default=[], description="Rank only these performers, where a row has no shortlist of its own."
    )
    top: int = Field(default=5, ge=1, description="How many performers each ranking shows.")
    catalogue: str | None = Field(
        default=None, description=f"The catalogue's path in the zip, or `{NO_CATALOGUE}`. Else it is found."
    )
    file_column: str | None = Field(default=None, description="The heading over the files' names.")
    id_column: str | None = Field(default=None, description="The heading over the archive's identifiers.")
    performer_column: str | None = Field(default=None, description="The heading over present attributions.")
    shortlist_column: str | None = Field(default=None, description="The heading over the shortlists.")
    start_column: str | None = Field(default=None, description="The heading over the start times.")
    end_column: str | None = Field(default=None, description="The heading over the end times.")
    uri_column: str | None = Field(default=None, description="The heading over the performers' URIs.")


class Counts(BaseModel):
    rows: int = Field(description="The catalogue's rows, and the files that have none.")
    waiting: int
    attributed: int
    failed: int
    no_file: int = Field(description="Rows whose file is not there.")
    no_row: int = Field(description="Files that the catalogue does not list.")
    unlabelled: int = Field(description="Attributed, with no present attribution to audit.")
    agrees: int
    doubts: int
    unsure: int
    unknown: int
    same: int = Field(description="Rows whose performance is in another row too. Counted at the end.")
    decided: int


class PassedOver(BaseModel):
    """Files that got no row, for one reason."""

    why: str
    count: int
    files: list[str] = Field(description="The first 100 of them.")


class Batch(BaseModel):
    id: str = Field(description="Also its job's.")
    name: str
    warning: str | None = Field(description="Set where the audit checked no label: why, and what to do.")
    state: State
    progress: float
    created: datetime
    model: ModelVersion
    catalogue: str | None = Field(description="The CSV that was taken for the catalogue.")
    top: int = Field(description="The most performers that a ranking holds.")
    header: list[str] = Field(description="The catalogue's headings.")
    has_files: bool = Field(description="False once its notes and listening copies have been deleted.")
    passed_over: list[PassedOver] = Field(description="Everything else that was there, but for litter.")
    counts: Counts


class Rows(BaseModel):
    rows: list[Item]
    total: int = Field(description="On all pages together.")


class ReviewedCorpus(Corpus):
    left_out: list[int] = Field(description="The numbers of the decided rows that have several performers.")


class Ruling(BaseModel):
    """What a reviewer says of a row."""

    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    action: Action | None = Field(default=None, description="Left out, only the note is stored.")
    performer: str | None = Field(
        default=None, max_length=300, description='For `corrected`: a name, or several with ";" between.'
    )
    uri: str | None = Field(default=None, max_length=2000, description="That performer's identifier.")
    performers: list[NamedPerformer] = Field(
        default=[], max_length=50, description="In place of `performer` and `uri`, to give each a URI."
    )
    note: str | None = Field(default=None, max_length=10_000)
    revision: int | None = Field(
        default=None, ge=0, description="The row's, as you saw it. If it has changed since, this is refused."
    )
