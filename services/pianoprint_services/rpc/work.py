"""Work is described as data, so that the same description can be run here or sent to a service."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any, ClassVar, Protocol

from pydantic import BaseModel, ConfigDict

from pianoprint.performance.recording import Recording
from pianoprint.settings import Settings
from pianoprint_services.rpc.messages import FILE_HEAD, Bytes, pack_recording
from pianoprint_services.runtime.queries import Span


@dataclass(frozen=True)
class Answer:
    body: bytes
    model: tuple[str, ...] = ()  # the name and version of the model that gave it
    cacheable: bool = True


class Work(BaseModel):
    """The fields are the options. Work changes nothing, so it is safe to do twice."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    service: ClassVar[str]

    @classmethod
    def name(cls) -> str:
        return cls.__name__.lower()


class RecordingWork(Work):
    """Work on one recording."""

    def run(self, stage: Any, recording: Recording) -> Answer:
        raise NotImplementedError


class Notes(RecordingWork):
    """The recording as the other services take it."""

    service = "cleanup"

    def run(self, stage: Any, recording: Recording) -> Answer:
        return Answer(pack_recording(recording))


class FileWork(Work):
    """Work on a file that is not MIDI, or on several. They go to their service as they came."""

    limit: ClassVar[str]  # the setting that bounds its size
    parts: ClassVar[dict[str, str]] = {}  # for several files: each one's form field, with its setting
    performance: ClassVar[str | None] = None  # the part that may come as audio, and arrives as MIDI
    large_file: ClassVar[int]  # bytes, past which it takes its turn as a large file

    @classmethod
    def largest(cls, settings: Settings) -> int:
        if cls.parts:
            return sum(FILE_HEAD + getattr(settings, limit) for limit in cls.parts.values())
        return int(getattr(settings, cls.limit))

    def run(self, stage: Any, file: Bytes) -> Answer:
        raise NotImplementedError


class AudioWork(Work):
    """Work on an audio file, which may be of gigabytes and so stays on disk. Its stage keeps the line."""

    async def run(self, stage: Any, audio: IO[bytes]) -> Answer:
        raise NotImplementedError


class Lookup(Work):
    """Work on what the service holds. A `heavy` one takes its turn as a large file does."""

    heavy: ClassVar[bool] = False

    def run(self, stage: Any) -> Answer:
        raise NotImplementedError


class Pipeline(Protocol):
    async def on_recording(
        self, work: RecordingWork, midi: Callable[[], bytes], span: Span, *, large: bool
    ) -> Answer:
        """Clean up the file and do the work on it. `midi` is not called until the file's turn comes."""

    async def on_file(self, work: FileWork, file: Callable[[], bytes], *, large: bool) -> Answer: ...

    async def on_audio(self, work: AudioWork, audio: IO[bytes]) -> Answer: ...

    async def look_up(self, work: Lookup) -> Answer: ...

    async def close(self) -> None: ...
