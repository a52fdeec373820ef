"""What the routes work with, and the path that every uploaded recording takes through it."""

from __future__ import annotations

from collections.abc import AsyncIterator, Callable, Iterator, Sequence
from contextlib import asynccontextmanager, closing, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

from fastapi import Request, Response

from pianoprint.performance.recording import Recording
from pianoprint.settings import Settings
from pianoprint_services.api.problems import RefusalError
from pianoprint_services.api.queries import Span
from pianoprint_services.api.uploads import Upload
from pianoprint_services.bento.attribution import AttributionStage
from pianoprint_services.bento.cleanup import CleanupStage
from pianoprint_services.bento.features import FeaturesStage
from pianoprint_services.cache import cache_key, open_cache
from pianoprint_services.lanes import LARGE_FILE, Lanes
from pianoprint_services.metrics import CACHE_LOOKUPS, STAGE_SECONDS, UPLOADS

if TYPE_CHECKING:
    from pianoprint.jobs.database import Database
    from pianoprint.jobs.records import Records


class Backend:
    def __init__(
        self,
        settings: Settings,
        cleanup: CleanupStage,
        features: FeaturesStage,
        attribution: AttributionStage,
    ) -> None:
        self.settings = settings
        self.cleanup, self.features, self.attribution = cleanup, features, attribution
        self._cache = open_cache(settings)
        self._lanes = Lanes()
        self._in_hand = 0
        self._spool = settings.home / "tmp"
        self._spool.mkdir(parents=True, exist_ok=True)

    @cached_property
    def database(self) -> Database:
        """Made on first use, off the event loop: SQLAlchemy's import would slow the server's start."""
        from pianoprint.jobs.database import Database

        return Database(self.settings)

    @property
    def records(self) -> Records:
        from pianoprint.jobs.records import Records

        return Records(self.database)

    async def answer(
        self,
        request: Request,
        options: Span,
        work: Callable[[Recording], bytes],
        *,
        depends_on: Sequence[str] = (),
        media_type: str = "application/json",
    ) -> Response:
        """Clean up the request's MIDI file and answer with `work` on it, or from the cache.

        `depends_on` is whatever decides the answer besides the route, the file and the options.
        """
        async with self._upload(request) as upload:
            key = cache_key(
                request.scope["path"], upload.sha256, options.model_dump_json(), media_type, *depends_on
            )
            with STAGE_SECONDS.labels("cache").time():
                body = await self._cache.get(key)
            result = "miss" if body is None else "hit"
            CACHE_LOOKUPS.labels(result).inc()
            if body is None:
                body = await self._lanes.run(
                    lambda: work(self.cleanup.read(upload.read(), start=options.start, end=options.end)),
                    size=upload.size,
                )
                await self._cache.put(key, body)
        return Response(body, media_type=media_type, headers={"X-Cache": result})

    async def search(self, work: Callable[[], bytes]) -> Response:
        """Answer with `work` on stored recordings. It takes its turn as a large file does."""
        with self._admitted():
            return Response(await self._lanes.run(work, size=LARGE_FILE + 1), media_type="application/json")

    @asynccontextmanager
    async def _upload(self, request: Request) -> AsyncIterator[Upload]:
        limit = self.settings.max_midi_bytes
        with (
            self._admitted(),
            UPLOADS.track_inprogress(),
            closing(Upload(self._spool, limit=limit, setting="PIANOPRINT_MAX_MIDI_BYTES")) as upload,
        ):
            with STAGE_SECONDS.labels("upload").time():
                await upload.receive(request, patience=self.settings.upload_timeout)
            yield upload

    @contextmanager
    def _admitted(self) -> Iterator[None]:
        if self._in_hand >= self.settings.max_requests:
            detail = f"The server already has {self._in_hand} files in hand. Try again in a second."
            raise RefusalError(503, "overloaded", detail, {"Retry-After": "1"})
        self._in_hand += 1
        try:
            yield
        finally:
            self._in_hand -= 1

    async def close(self) -> None:
        self._lanes.close()
        await self._cache.close()


def backend_of(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend
