"""Drop a request, waiting or under way, when its caller hangs up."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from starlette.requests import Request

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
