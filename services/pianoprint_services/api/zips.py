"""Take in a zip, which may be of gigabytes and counts against the quota."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager
from threading import Lock
from typing import IO, TypeVar

from fastapi import Request

from pianoprint.cancellation import holding
from pianoprint.io.disk import saving
from pianoprint.settings import Settings
from pianoprint.store.quota import measure
from pianoprint_services.api.uploads import Upload
from pianoprint_services.runtime.capacity import RequestLimit
from pianoprint_services.runtime.executors import run_cancellable
from pianoprint_services.runtime.hangup import until_hangup

# One zip is looked into at a time, which bounds memory and leaves the other threads to attribution.
_TURN = Lock()
_ZIP_THREADS = ThreadPoolExecutor(32, "zip")  # all but one only wait
_LARGE_UPLOADS = RequestLimit("large uploads", retry_after=5)

Kept = TypeVar("Kept")


def large_upload(settings: Settings) -> AbstractContextManager[None]:
    """A place for an upload that may fill gigabytes while it waits. There are fewer than for MIDI files."""
    return _LARGE_UPLOADS.admit(-(-settings.max_requests // 8))


async def keep_zip(
    request: Request, settings: Settings, keep: Callable[[IO[bytes]], Kept], *, replacing: int = 0
) -> Kept:
    """Take in a zip, and hand it to `keep` off the event loop. `replacing` is the bytes that it will free."""
    with large_upload(settings), saving("the upload"):
        use = await asyncio.to_thread(measure, settings)

        def admit(size: int) -> None:
            if size > replacing:
                use.admit(size - replacing)

        (spool := settings.home / "tmp").mkdir(parents=True, exist_ok=True)
        with closing(
            Upload(spool, limit=settings.max_zip_bytes, setting="PIANOPRINT_MAX_ZIP_BYTES", admit=admit)
        ) as upload:
            await upload.receive(request, timeout=settings.upload_timeout)
            return await on_zip_thread(request, lambda: keep(upload.open()))


async def on_zip_thread(request: Request, work: Callable[[], Kept]) -> Kept:
    """Work on a large upload that has arrived whole, in its turn, for as long as its caller waits."""

    def in_turn() -> Kept:
        with holding(_TURN):
            return work()

    async with until_hangup(request):
        return await run_cancellable(in_turn, _ZIP_THREADS)


@contextmanager
def out_of_turn() -> Iterator[None]:
    """Within `on_zip_thread`: let other zips go first, while this one waits for something slow."""
    _TURN.release()
    try:
        yield
    finally:
        _TURN.acquire()
