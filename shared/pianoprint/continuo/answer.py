"""The answers about a take, the same over HTTP, on the command line and in Python."""

from pydantic import BaseModel, Field

from pianoprint.attribution.answer import Confidence, Input, ModelVersion, Ranked


class BassNote(BaseModel):
    score_note: str = Field(description="Its id in the score. A repeated note has the same id both times.")
    bar: str
    beat: float = Field(description="Quarter notes from the first bar's start, with repeats unfolded.")
    length: float = Field(description="Quarter notes.")
    pitch: int = Field(description="As written.")
    onset: float | None = Field(description="Seconds, or null where it was not played.")
    griff: str = Field(description="Semitones above the bass: `_` joins notes struck together, `|` chords.")


class Alignment(BaseModel):
    bass: list[BassNote]
    notes: list[tuple[float, float, int, int, int]] = Field(
        description="Onset and offset in seconds, pitch as played, velocity, and a place in `bass` or -1."
    )
    transposition: int = Field(description="Semitones from the score up to the performance.")
    window: float = Field(description="Seconds within which notes count as struck together.")
    warnings: list[str]
    input: Input | None = Field(default=None, description="Of the performance.")


class PlayerAttribution(BaseModel):
    performer: str | None = Field(description="The first of the ranking, or null when confidence is none.")
    confidence: Confidence
    reasons: list[str] = Field(description="Why the confidence is not higher.")
    ranking: list[Ranked] = Field(description="Every player that the model knows.")
    piece: str | None = Field(description="The piece of the corpus whose takes it was compared with, if any.")
    model: ModelVersion
    warnings: list[str]
    input: Input | None = Field(default=None, description="Of the performance.")
