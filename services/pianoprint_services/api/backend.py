"""What the routes work with, and the path that every uploaded recording takes through it."""

from __future__ import annotations

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing
from functools import cached_property, partial
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from fastapi import Request, Response

from pianoprint.attribution.model import PerformerModel
from pianoprint.io.permissions import private_folder
from pianoprint.settings import PREFIX, Settings
from pianoprint.store.registry import Registry
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.performances import PerformanceUpload
from pianoprint_services.api.uploads import Upload, Uploads
from pianoprint_services.rpc.work import Answer, FileWork, Lookup, Notes, Pipeline, RecordingWork
from pianoprint_services.runtime.cache import Answers, cache_key
from pianoprint_services.runtime.capacity import RequestLimit, audio_limit
from pianoprint_services.runtime.executors import LARGE_FILE
from pianoprint_services.runtime.hangup import until_hangup
from pianoprint_services.runtime.metrics import CACHE_LOOKUPS, STAGE_SECONDS, UPLOADS
from pianoprint_services.runtime.model_versions import ModelVersion, ModelVersions
from pianoprint_services.runtime.queries import Options, Span
from pianoprint_services.stages.transcription import Transcribe

if TYPE_CHECKING:
    from pianoprint.archive.database.connection import Database
    from pianoprint.archive.jobs.records import Records


class Backend:
    def __init__(self, settings: Settings, pipeline: Pipeline, registry: Registry | None = None) -> None:
        """`registry` is that of the models stage, where it runs in this process."""
        self.settings = settings
        self.versions = ModelVersions(settings.home)
        self.registry = registry or self.versions
        self.pipeline = pipeline
        self._cache = Answers(settings)
        self._files = RequestLimit("files", retry_after=1)
        self._audio = audio_limit()
        self._transcribing: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()
        self.spool = private_folder(settings.home / "tmp")

    @cached_property
    def database(self) -> Database:
        """Made on first use, off the event loop: SQLAlchemy's import would slow the server's start."""
        from pianoprint.archive.database.connection import Database

        return Database(self.settings)

    @property
    def records(self) -> Records:
        from pianoprint.archive.jobs.records import Records

        return Records(self.database)

    async def model(self, name: str) -> PerformerModel | ModelVersion:
        # A trip to a thread costs more than the stat. A cluster's gateway holds no model, and its
        # volume may hang, so it always makes the trip.
        if self.registry is self.versions:
            return await asyncio.to_thread(self.versions.current, name)
        held = self.registry.in_hand(name)
        return held if isinstance(held, PerformerModel) else await asyncio.to_thread(self.registry.load, name)

    async def answer(
        self,
        request: Request,
        options: Options,
        work: RecordingWork | FileWork,
        *,
        model: PerformerModel | ModelVersion | None = None,
        media_type: str = "application/json",
    ) -> Response:
        """Answer with `work` on the request's file, or from the cache.

        The route, the file, the options and the version of `model` must be all that decides the answer.
        """
        async with self._upload(request, work) as (upload, performance):
            asked = (request.scope["path"], upload.sha256, options.model_dump_json(), media_type)
            version = (model.name, model.version) if model else ()
            with STAGE_SECONDS.labels("cache").time():
                cache = await self._cache.of(caller_of(request))
                body = await cache.get(cache_key(*asked, *version))
            result = "miss" if body is None else "hit"
            CACHE_LOOKUPS.labels(result).inc()
            if body is None:
                async with until_hangup(request):
                    cacheable = await self._transcribe_if_audio(request, performance)
                    answer = await self._work_on(upload, work, options)
                body = answer.body
                if cacheable and answer.cacheable:
                    # Under the version that answered, which may have been published since the lookup.
                    await cache.put(cache_key(*asked, *answer.model), body)
        return Response(body, media_type=media_type, headers={"X-Cache": result})

    async def midi(self, request: Request) -> bytes:
        """The request's performance as a MIDI file that the other routes can read."""
        async with self._upload(request, Notes()) as (upload, performance), until_hangup(request):
            await self._transcribe_if_audio(request, performance)
            await self._work_on(upload, Notes(), Options())  # which refuses any other file
            return await asyncio.to_thread(upload.read)

    async def look_up(self, request: Request, work: Lookup) -> Response:
        with self._files.admit(self.settings.max_requests):
            async with until_hangup(request):
                answer = await self.pipeline.look_up(work)
        return Response(answer.body, media_type="application/json")

    async def _transcribe_if_audio(self, request: Request, upload: PerformanceUpload | None) -> bool:
        """Turn an upload of audio into MIDI, and tell whether what follows from it may be cached."""
        if not (upload and upload.is_audio):
            return True
        caller, key = caller_of(request), cache_key("transcription", upload.sha256)
        # Requests that come together with one file take turns, so all but the first find it in the cache.
        async with self._transcribing.setdefault((caller.id, key), asyncio.Lock()):
            cache = await self._cache.transcriptions_of(caller)
            if midi := await cache.get(key):
                answer = Answer(midi)
            elif (answer := await self.pipeline.on_audio(Transcribe(), upload.open())).cacheable:
                await cache.put(key, answer.body)
        upload.replace_with(answer.body)
        return answer.cacheable

    async def _work_on(
        self, upload: Upload | Uploads, work: RecordingWork | FileWork, options: Options
    ) -> Answer:
        if isinstance(work, FileWork):
            return await self.pipeline.on_file(work, upload.read, large=upload.size > work.large_file)
        span = Span.model_construct(**options.model_dump(include={"start", "end"}))
        return await self.pipeline.on_recording(work, upload.read, span, large=upload.size > LARGE_FILE)

    @asynccontextmanager
    async def _upload(
        self, request: Request, work: RecordingWork | FileWork
    ) -> AsyncIterator[tuple[Upload | Uploads, PerformanceUpload | None]]:
        """All that came, and the performance among it."""

        def other(setting: str, what: str = "file") -> Upload:
            limit = getattr(self.settings, setting)
            return Upload(self.spool, limit=limit, setting=PREFIX + setting.upper(), what=what)

        def performance(what: str = "file") -> PerformanceUpload:
            admit = partial(self._audio.admit, self.settings.max_audio_requests)
            return PerformanceUpload(self.spool, self.settings, admit, what=what)

        def room() -> dict[str, Upload]:
            if isinstance(work, RecordingWork):
                return {"file": performance()}
            return {
                field: performance(field) if field == work.performance else other(setting, field)
                for field, setting in work.parts.items()
            } or {"file": other(work.limit)}

        with self._files.admit(self.settings.max_requests), UPLOADS.track_inprogress():
            files = room()
            upload: Upload | Uploads = files.get("file") or Uploads(files)
            with closing(upload):
                with STAGE_SECONDS.labels("upload").time():
                    await upload.receive(request, timeout=self.settings.upload_timeout)
                yield upload, next((f for f in files.values() if isinstance(f, PerformanceUpload)), None)

    async def close(self) -> None:
        await self.pipeline.close()
        await self._cache.close()


def backend_of(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend
