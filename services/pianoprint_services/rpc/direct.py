"""The pipeline of a single process."""

from collections.abc import Callable, Mapping
from typing import IO

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.settings import Settings
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, AudioWork, FileWork, Lookup, RecordingWork
from pianoprint_services.runtime.executors import Executors
from pianoprint_services.runtime.queries import Span


class Direct:
    def __init__(self, settings: Settings, stages: Mapping[str, Stage]) -> None:
        self._stages = stages
        self._executors = Executors(settings)

    async def on_recording(
        self, work: RecordingWork, midi: Callable[[], bytes], span: Span, *, large: bool
    ) -> Answer:
        def run() -> Answer:
            recording = self._stages["cleanup"].recording(midi(), start=span.start, end=span.end)
            stop_if_cancelled()
            return work.run(self._stages[work.service], recording)

        return await self._run(run, large)

    async def on_file(self, work: FileWork, file: Callable[[], bytes], *, large: bool) -> Answer:
        return await self._run(lambda: work.run(self._stages[work.service], file()), large)

    async def on_audio(self, work: AudioWork, audio: IO[bytes]) -> Answer:
        return await work.run(self._stages[work.service], audio)

    async def look_up(self, work: Lookup) -> Answer:
        return await self._run(lambda: work.run(self._stages[work.service]), work.heavy)

    async def _run(self, run: Callable[[], Answer], large: bool) -> Answer:
        async with self._executors.turn(large):
            return await self._executors.run(run, large=large)

    async def close(self) -> None:
        self._executors.close()
