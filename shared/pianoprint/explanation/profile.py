"""What a model knows of its performers, as the API gives it."""

from typing import Literal

from pydantic import BaseModel, Field

from pianoprint.attribution.answer import ModelVersion
from pianoprint.explanation.answer import Shape
from pianoprint.features.habits import Domain
from pianoprint.models.manifest import Performer


class Neighbour(BaseModel):
    performer: str
    similarity: float = Field(description="A cosine, from -1 to 1.")


class MappedPerformer(Performer):
    x: float = Field(description="From 0 to 1. Only nearness on the map has a meaning.")
    y: float
    nearest: list[Neighbour]


class PerformerMap(BaseModel):
    model: ModelVersion
    basis: Literal["signatures", "usage"] = Field(
        description="What is compared: what the model's networks hear, or patterns and voicings."
    )
    performers: list[MappedPerformer]


class Distinction(BaseModel):
    """How well one domain alone names a performer, by the companion classifiers' cross-validation."""

    accuracy: float | None = Field(description="The share of the performer's recordings. Null: none tried.")
    recordings: int = Field(description="How many were tried.")
    overall: float | None = Field(description="The mean accuracy of all the performers.")
    sentence: str


class Profile(BaseModel):
    model: ModelVersion
    performer: MappedPerformer
    typical_patterns: list[Shape]
    avoided_patterns: list[Shape]
    typical_voicings: list[Shape]
    avoided_voicings: list[Shape]
    domains: dict[Domain, Distinction]


class Example(BaseModel):
    title: str
    album: str
    start: float = Field(description="Of the pattern or voicing, in seconds from the start of its file.")
    end: float
    pitches: list[int]
    notes: list[tuple[float, float, int, int]] = Field(
        description="The music around it, as [onset s, offset s, pitch, velocity] at the file's own times."
    )


class Examples(BaseModel):
    performer: str
    key: int
    words: str
    corpus: str | None = Field(
        description="The stored corpus that was searched. Null: none has the performer."
    )
    examples: list[Example]
    message: str = Field(description="What was searched and, where there are no examples, what to do.")
