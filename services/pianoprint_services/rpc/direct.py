"""The pipeline of a single process."""

from collections.abc import Callable, Mapping

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.settings import Settings
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, Listening, Lookup, Reading
from pianoprint_services.runtime.executors import Lanes
from pianoprint_services.runtime.queries import Span


class Direct:
    def __init__(self, settings: Settings, stages: Mapping[str, Stage]) -> None:
        self._stages = stages
        self._lanes = Lanes(settings)

    async def listen(self, work: Listening, midi: Callable[[], bytes], span: Span, *, large: bool) -> Answer:
        def run() -> Answer:
            recording = self._stages["cleanup"].recording(midi(), start=span.start, end=span.end)
            stop_if_cancelled()
            return work.run(self._stages[work.service], recording)

        async with self._lanes.turn(large):
            return await self._lanes.run(run, large=large)

    async def read(self, work: Reading, file: Callable[[], bytes], *, large: bool) -> Answer:
        async with self._lanes.turn(large):
            return await self._lanes.run(lambda: work.run(self._stages[work.service], file()), large=large)

    async def look_up(self, work: Lookup) -> Answer:
        async with self._lanes.turn(work.heavy):
            return await self._lanes.run(lambda: work.run(self._stages[work.service]), large=work.heavy)

    async def close(self) -> None:
        self._lanes.close()
