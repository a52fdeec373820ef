"""Give each request an id, send it back with the answer, and log one line about it."""

import logging
import re
import secrets
import time

from starlette.types import ASGIApp, Message, Receive, Scope, Send

from pianoprint.logs import request_id

HEADER = "X-Request-Id"
UNLOGGED = ("/livez", "/readyz", "/metrics")

_NAME = HEADER.lower().encode()
_PLAIN = re.compile(rb"[A-Za-z0-9][A-Za-z0-9._:-]{0,63}")

log = logging.getLogger("pianoprint.request")


class RequestId:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http" or "request_id" in scope:
            return await self._app(scope, receive, send)
        began, status = time.perf_counter(), 500
        offered = next((value for name, value in scope["headers"] if name == _NAME), b"")
        scope["request_id"] = chosen = (
            offered.decode() if _PLAIN.fullmatch(offered) else secrets.token_hex(16)
        )
        # Never reset: the request has a task of its own, in which uvicorn then logs any traceback.
        request_id.set(chosen)

        async def stamp(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message = {**message, "headers": [*message.get("headers", ()), (_NAME, chosen.encode())]}
            await send(message)

        try:
            await self._app(scope, receive, stamp)
        finally:
            if scope["path"] not in UNLOGGED and log.isEnabledFor(logging.INFO):
                # The route's template, since a path or a query may hold names that are a user's own.
                route = getattr(scope.get("route"), "path", None) or "other"
                facts = {"method": scope["method"], "route": route, "status": status}
                facts["ms"] = round(1000 * (time.perf_counter() - began), 2)
                if (caller := scope.get("caller")) and caller.name:
                    facts["caller"] = caller.name
                log.info("%s %s %d", scope["method"], route, status, extra=facts)
