"""Drop a request when its caller hangs up, or stops sending."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import ClientDisconnect, Request

from pianoprint_services.runtime.problems import RefusalError


@asynccontextmanager
async def until_hangup(request: Request) -> AsyncIterator[None]:
    """Cancels its block when the connection closes. Read the body first: what is left of it is dropped."""
    deadline = asyncio.timeout(None)

    async def watch() -> None:
        while (await request.receive())["type"] != "http.disconnect":
            pass
        deadline.reschedule(0)

    try:
        async with deadline:
            watcher = asyncio.create_task(watch())
            try:
                yield
            finally:
                watcher.cancel()
    except TimeoutError:
        if not deadline.expired():
            raise
        raise RefusalError(400, "disconnected", "The client hung up before its answer was ready.") from None


async def chunks(request: Request, timeout: float) -> AsyncIterator[bytes]:
    stream = request.stream()
    try:
        while True:
            async with asyncio.timeout(timeout):  # wait_for would make a task for each chunk
                chunk = await anext(stream)
            if not chunk:
                return
            yield chunk
    except TimeoutError:
        detail = f"The upload stalled for {timeout:g} seconds. Send it again."
        raise RefusalError(408, "stalled", detail, {"Connection": "close"}) from None
    except ClientDisconnect:
        raise RefusalError(400, "disconnected", "The client hung up before the upload ended.") from None
