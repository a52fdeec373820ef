"""How much input is accepted. Past a limit the answer is a quick refusal, made before the memory is spent."""

from pydantic import BaseModel, ConfigDict, Field


class Limits(BaseModel):
    """The largest inputs that are read."""

    model_config = ConfigDict(frozen=True)

    max_midi_bytes: int = Field(default=32 * 2**20, gt=0, description="Size of one MIDI file.")
    max_notes: int = Field(default=1_000_000, gt=0, description="Notes in one MIDI file, in all its parts.")
    max_hours: float = Field(default=12.0, gt=0, description="Length of one recording.")
    max_audio_bytes: int = Field(default=16 * 2**30, gt=0, description="Size of one audio file.")
    max_request_audio_seconds: float = Field(
        default=300, gt=0, description="Length of audio that is transcribed while its request waits."
    )
    max_chart_bytes: int = Field(
        default=32 * 2**20, gt=0, description="Size of one chart or score file, unpacked."
    )
    max_zip_bytes: int = Field(default=2 * 2**30, gt=0, description="Size of one zip, unpacked.")
    max_zip_files: int = Field(default=100_000, gt=0, description="Files in one zip.")
    max_graph_bytes: int = Field(default=512 * 2**20, gt=0, description="Memory for models' own graphs.")
    max_graph_seconds: float = Field(
        default=20, gt=0, le=86400, description="Processor time for one run of a model's own graph."
    )


DEFAULT_LIMITS = Limits()
