"""What a model folder says about itself, in `manifest.json`."""

from datetime import datetime
from typing import Literal, Self

from pydantic import BaseModel, Field, JsonValue, model_validator

from pianoprint.models.calibration import Calibration
from pianoprint.models.family import Family, family_of_kind

FORMAT_VERSION: Literal[1] = 1


class Performer(BaseModel):
    """A label, and how much music stands behind it."""

    name: str
    recordings: int
    albums: int = Field(description="0 where the corpus names no albums.")
    minutes: float
    contexts: dict[str, int] = Field(
        default={}, description="Recordings in each context, such as solo or trio."
    )
    uri: str | None = Field(default=None, description="Such as the person's MusicBrainz page.")


class Provenance(BaseModel):
    """Enough to train the model again."""

    corpus_sha256: str
    recipe: str
    options: dict[str, JsonValue] = {}
    seed: int
    software: str = Field(description="The release of pianoprint that trained it.")
    trained: datetime
    base: str | None = Field(default=None, description="The model that this one builds on, as name@version.")


class Figure(BaseModel):
    """One measurement."""

    name: str
    value: float
    count: int = Field(description="How many recordings or clips it was measured on.")
    interval: tuple[float, float] | None = Field(default=None, description="95%, for a proportion.")


class Card(BaseModel):
    description: str
    licence: str = ""
    credits: list[str] = []
    figures: list[Figure] = []
    limits: list[str] = []


class Manifest(BaseModel):
    format_version: Literal[1] = FORMAT_VERSION
    kind: str = Field(description="Which scorer reads the other files. It also tells the family.")
    performers: list[Performer] = []
    calibration: Calibration | None = None
    proven: int = Field(
        default=0,
        description="How many of the first performers are scored just as by a base model that may give high.",
    )
    card: Card
    provenance: Provenance
    checksums: dict[str, str] = Field(default={}, description="The SHA-256 of every other file.")

    @property
    def family(self) -> Family:
        return family_of_kind(self.kind)

    @model_validator(mode="after")
    def _whole(self) -> Self:
        if self.family == "performers" and self.calibration is None:
            raise ValueError("a model of performers needs a calibration")
        return self


class ModelSummary(BaseModel):
    name: str
    version: str
    kind: str
    performers: int
    description: str
    family: Family | None = Field(default=None, description="Null where the model is damaged.")


class ModelCard(Card):
    name: str
    version: str
    kind: str
    family: Family
    performers: list[Performer]
    calibration: Calibration | None = Field(description="Only a model of performers has one.")
    provenance: Provenance
