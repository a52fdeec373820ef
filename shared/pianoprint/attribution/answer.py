"""The answer to "who is playing?", the same over HTTP, on the command line and in Python."""

from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel, Field

from pianoprint.models.confidence import Confidence as Confidence
from pianoprint.performance.origin import AudioOrigin

if TYPE_CHECKING:
    from pianoprint.performance.notes import Performance
    from pianoprint.performance.recording import Recording


class Ranked(BaseModel):
    performer: str
    probability: float = Field(description="Among the performers ranked: the model's, or the shortlist.")
    overall: float | None = Field(
        default=None,
        description="The probability among all the model's performers, whatever the shortlist. "
        "Null in an answer stored by 0.2.0, which did not record it.",
    )


class Segment(BaseModel):
    start: float = Field(description="Seconds from the start of the file.")
    end: float
    performer: str = Field(description="Who plays the stretch that this segment lies in.")
    probability: float = Field(description="Of that performer, from this segment alone.")
    overall: float | None = Field(default=None, description="The same among all the model's performers.")


class ModelVersion(BaseModel):
    name: str
    version: str


class Input(BaseModel):
    sha256: str = Field(description="Of the file as it was sent or, for a transcription, of its audio.")
    notes: int = Field(description="Notes heard between start and end.")
    seconds: float = Field(description="From the first of those notes to the last release.")
    source: Literal["midi", "audio"] = Field(default="midi", description="Where the notes came from.")
    audio: AudioOrigin | None = Field(default=None, description="What transcribing found. Null for MIDI.")

    @classmethod
    def of(cls, recording: "Recording", notes: "Performance") -> "Input":
        """`notes` are those of the recording that were used: struck, or merged."""
        return cls(
            sha256=recording.sha256,
            notes=len(notes),
            seconds=round(notes.seconds, 3),
            source="audio" if recording.audio else "midi",
            audio=recording.audio,
        )


class Attribution(BaseModel):
    performer: str | None = Field(description="The first of the ranking, or null when confidence is none.")
    confidence: Confidence
    certainty: float = Field(description="The chance that the first ranked is right, allowing for strangers.")
    reasons: list[str] = Field(description="Why the confidence is not higher.")
    mixed: bool = Field(description="Whether the player changes during the recording; see the segments.")
    ranking: list[Ranked] = Field(description="Best first. Empty for audio in which no piano was found.")
    segments: list[Segment]
    model: ModelVersion
    input: Input
    warnings: list[str] = Field(description="What was odd about the file.")
