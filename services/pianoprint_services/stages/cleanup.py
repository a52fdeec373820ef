"""The cleanup service: from the bytes of a MIDI file to a clean performance."""

from collections.abc import Iterable, Iterator

from pydantic import BaseModel, Field
from pydantic_core import to_json

from pianoprint.attribution.answer import Input
from pianoprint.performance.cleanup import Changes
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.performance.writing import write_midi
from pianoprint_services.rpc.messages import Bytes
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, Notes, RecordingWork
from pianoprint_services.runtime.executors import LARGE_FILE
from pianoprint_services.runtime.metrics import STAGE_SECONDS

NOTES_AT_ONCE = 10_000  # a million notes as Python objects would take 150 MB

Note = tuple[float, float, int, int]


class Cleanup(BaseModel):
    notes: Iterable[Note] = Field(description="Onset (s), offset (s), pitch and velocity, in order of onset.")
    changes: Changes
    input: Input
    warnings: list[str] = Field(description="What was odd about the file.")


class AsMidi(RecordingWork):
    service = "cleanup"

    def run(self, stage: Stage, recording: Recording) -> Answer:
        return Answer(write_midi(recording.performance, recording.audio))


class AsJson(RecordingWork):
    service = "cleanup"

    def run(self, stage: Stage, recording: Recording) -> Answer:
        performance = recording.performance
        heard = Input.of(recording, performance)
        cleaned = Cleanup.model_construct(
            notes=_rows(performance), changes=recording.changes, input=heard, warnings=recording.warnings
        )
        return Answer(to_json(cleaned))


def _rows(performance: Performance) -> Iterator[Note]:
    for first in range(0, len(performance), NOTES_AT_ONCE):
        part = performance[first : first + NOTES_AT_ONCE]
        columns = (part.onset.round(6), part.offset.round(6), part.pitch, part.velocity)
        yield from zip(*(column.tolist() for column in columns), strict=True)


class CleanupStage(Stage):
    works = (Notes, AsMidi, AsJson)
    large_payload = LARGE_FILE

    @property
    def largest_payload(self) -> int:
        return self.settings.max_midi_bytes

    def recording(self, payload: Bytes, *, start: float | None, end: float | None) -> Recording:
        with STAGE_SECONDS.labels("cleanup").time():
            return read_recording(bytes(payload), start=start, end=end, limits=self.settings)
