"""What a transcription says of the audio that it came from. It travels inside the MIDI file, as text."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from pianoprint.errors import InputError

MARK = b"pianoprint transcription: "
Sound = Literal["piano", "speech", "applause", "silence", "other"]


class Stretch(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    start: float = Field(description="Seconds from the start of the file.")
    end: float
    kind: Sound


class AudioOrigin(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)

    format_version: Literal[1] = 1
    sha256: str = Field(pattern="^[0-9a-f]{64}$", description="Of the audio file.")
    seconds: float = Field(description="The length of the audio.")
    tuning_cents: float | None = Field(
        description="Above A = 440 Hz, as the tape had it. Null without piano."
    )
    stretches: list[Stretch] = Field(description="What is heard where. Only `piano` is transcribed.")
    transcriber: str
    warnings: list[str] = Field(default=[], description="What was odd about the audio.")

    def as_text(self) -> bytes:
        return MARK + self.model_dump_json().encode() + b"\n"


def origin_of(midi: bytes) -> AudioOrigin | None:
    """It is searched for, since a sequencer that saves the file again may move the text."""
    if (start := midi.find(MARK)) < 0:
        return None
    try:
        return AudioOrigin.model_validate_json(midi[start + len(MARK) : midi.find(b"\n", start)])
    except ValidationError:
        message = "This MIDI file was transcribed from audio, but its note of that is damaged or too new."
        raise InputError(f"{message} Transcribe the audio again.", "damaged") from None
