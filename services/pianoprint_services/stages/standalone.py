"""A stage as a BentoML service of its own."""

import gc
from importlib import import_module
from typing import Any

import bentoml
from starlette.types import ASGIApp, Receive, Scope, Send

from pianoprint_services.rpc.server import inner_app
from pianoprint_services.stages.plain import PlainService, service


def apart(name: str) -> PlainService[Any]:
    """Only this stage is imported. Its module holds a service of the same name."""
    stage = getattr(import_module(f"pianoprint_services.stages.{name}"), name).inner
    app: ASGIApp

    class Apart(stage):  # type: ignore[misc, valid-type]
        @bentoml.on_startup
        def open(self) -> None:
            nonlocal app
            app = inner_app(self)
            gc.freeze()

    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        await app(scope, receive, send)

    running = service(name, Apart)
    running.mount_asgi_app(answer)
    return running
