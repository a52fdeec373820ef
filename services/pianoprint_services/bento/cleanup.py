"""The cleanup service: from the bytes of a MIDI file to a clean performance."""

from pianoprint.performance.recording import Recording, read_recording
from pianoprint.settings import read_settings
from pianoprint_services.bento.plain import service
from pianoprint_services.metrics import STAGE_SECONDS


class CleanupStage:
    def __init__(self) -> None:
        self._limits = read_settings()

    def read(self, midi: bytes, *, start: float | None, end: float | None) -> Recording:
        with STAGE_SECONDS.labels("cleanup").time():
            return read_recording(midi, start=start, end=end, limits=self._limits)


cleanup = service("cleanup", CleanupStage)
