"""Take in a performance, which is MIDI or audio. Its first bytes tell which, and so which limits hold."""

from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from pianoprint.audio.formats import HEAD_BYTES, is_audio
from pianoprint.settings import PREFIX, Settings
from pianoprint_services.api.uploads import Upload
from pianoprint_services.api.wav_length import least_seconds
from pianoprint_services.stages.transcriber_process import needs_job

SIGNATURE_BYTES = 16  # a file that does not look like audio by then never will
LEEWAY_SECONDS = 2  # close to the limit the decoder decides, and a form's own bytes are never taken for sound


class PerformanceUpload(Upload):
    """`admit_audio` gives a place among the audio files in hand, or refuses one. It is held until `close`."""

    def __init__(
        self,
        folder: Path,
        settings: Settings,
        admit_audio: Callable[[], AbstractContextManager[None]],
        *,
        what: str = "file",
    ) -> None:
        super().__init__(folder, limit=0, setting="", what=what)
        self._settings, self._admit_audio = settings, admit_audio
        self._head, self.is_audio = b"", False
        self._place: ExitStack | None = None
        self._midi: bytes | None = None
        self._limit_by("audio" if settings.max_audio_bytes > settings.max_midi_bytes else "midi")

    def write(self, chunk: bytes) -> None:
        if len(self._head) < HEAD_BYTES:
            self._head += chunk[: HEAD_BYTES - len(self._head)]
            self.is_audio = is_audio(self._head)
            if len(self._head) >= SIGNATURE_BYTES:
                self._limit_by("audio" if self.is_audio else "midi")
        super().write(chunk)

    def review(self, size: int) -> None:
        if not self.is_audio:
            return
        if least_seconds(self._head, size) > self._settings.max_request_audio_seconds + LEEWAY_SECONDS:
            raise needs_job(self._settings)
        if self._place is None:
            self._place = ExitStack()
            self._place.enter_context(self._admit_audio())

    def replace_with(self, midi: bytes) -> None:
        """From now on it reads as its transcription. The audio gives up its place, and its room on disk."""
        self._midi, self.size = midi, len(midi)
        self.close()

    def read(self) -> bytes:
        return super().read() if self._midi is None else self._midi

    def close(self) -> None:
        super().close()
        if self._place:
            self._place.close()

    def _limit_by(self, kind: str) -> None:
        self.limit = getattr(self._settings, f"max_{kind}_bytes")
        self.setting = f"{PREFIX}MAX_{kind.upper()}_BYTES"
