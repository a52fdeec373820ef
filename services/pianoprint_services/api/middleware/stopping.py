"""Tell a request that outlasts the server's shutdown to come again. Left to uvicorn, it would get a 500."""

import asyncio

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pianoprint_services.runtime.problems import problem


class Stopping:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        answered = False

        async def note(message: Message) -> None:
            nonlocal answered
            answered = True
            await send(message)

        try:
            await self._app(scope, receive, note)
        except asyncio.CancelledError:
            if not answered:
                detail = "The server stopped before the answer was ready. Send the request again."
                headers = {"Retry-After": "5", "Connection": "close"}
                await problem(503, "stopping", detail, headers)(scope, receive, send)
            raise
