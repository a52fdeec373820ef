"""The answer to "why?", the same over HTTP, on the command line and in Python."""

from typing import Literal

from pydantic import BaseModel, Field

from pianoprint.attribution.answer import Attribution, Ranked
from pianoprint.features.habits import Domain

Source = Literal["model", "companion", "none"]


class Passage(BaseModel):
    start: float = Field(description="Seconds from the start of the file.")
    end: float
    notes: int
    weight: float = Field(description="The lead that is lost without it, in log odds. Negative: against.")


class Occurrence(BaseModel):
    start: float = Field(description="Seconds from the start of the file.")
    end: float
    pitches: list[int] = Field(description="MIDI numbers: a pattern's in order, a voicing's from the bass.")


class Shape(BaseModel):
    """A melodic pattern or a voicing, and how much one performer uses it."""

    key: int = Field(description="Names the shape in any transposition.")
    kind: Literal["pattern", "voicing"]
    intervals: list[int] = Field(description="Semitones from the first or lowest note.")
    words: str
    pitches: list[int] = Field(description="One example, as MIDI numbers.")
    names: list[str] = Field(description="That example spelled, such as B♭4.")
    ratio: float = Field(
        description="The performer's rate over the others', drawn towards 1 where it is rare."
    )
    count: int = Field(description="Times in the performer's training recordings.")
    recordings: int = Field(description="How many of those recordings have it.")


class FoundShape(Shape):
    times: int = Field(description="In this recording.")
    occurrences: list[Occurrence] = Field(description="The first twenty of them.")
    sentence: str


class DomainOpinion(BaseModel):
    heard: bool = Field(description="False where the file has none of it, such as dynamics at one velocity.")
    source: Source = Field(
        description="`model`: a branch of the model that answered. `companion`: a small classifier of this "
        "domain alone, trained beside it on the same recordings. `none`: the model has neither."
    )
    ranking: list[Ranked] = Field(description="Of everyone, by this domain alone. Empty if it was not heard.")
    rank: int | None = Field(description="Of the explained performer, from 1.")
    probability: float | None = Field(description="Of the explained performer.")
    effect: float | None = Field(
        description="The lead, in log odds, that the answering model loses when this domain is neutralised. "
        "Null where that cannot be measured."
    )
    sentence: str


class Contrast(BaseModel):
    """What separates the first candidate from the best of the rest. `first` is the better fit."""

    first: str
    second: str
    lead: float = Field(description="The log odds of the first against the second.")
    passages_for_first: list[Passage]
    passages_for_second: list[Passage]
    shapes_for_first: list[FoundShape] = Field(description="Their ratios are against the other of the two.")
    shapes_for_second: list[FoundShape]
    domains: dict[Domain, float | None] = Field(description="The same log odds, by each domain alone.")
    sentence: str


class Explanation(BaseModel):
    attribution: Attribution
    performer: str = Field(description="Who is explained: the one asked about, or the first of the ranking.")
    rank: int = Field(description="That performer's place among all the model's performers, from 1.")
    probability: float = Field(description="Among all the model's performers, whatever the shortlist.")
    lead: float = Field(description="Log odds against everyone else, which the passages' weights move.")
    summary: str
    domains: dict[Domain, DomainOpinion]
    passages_for: list[Passage] = Field(description="Weightiest first, by the answering model's own scores.")
    passages_against: list[Passage]
    patterns: list[FoundShape] = Field(description="Melodic patterns here that are typical of the performer.")
    voicings: list[FoundShape]
    contrast: Contrast
    caveats: list[str] = Field(description="Which parts are not the answering model's, and what is left out.")
