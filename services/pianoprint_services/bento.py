"""The gateway and the stages as BentoML services."""

import gc
import os
from collections.abc import Iterator
from contextlib import AsyncExitStack, contextmanager
from typing import Any

import bentoml
import click
from starlette.applications import Starlette
from starlette.types import Receive, Scope, Send

from pianoprint.errors import InputError
from pianoprint.logs import configure_logging
from pianoprint.settings import read_settings
from pianoprint_services.startup import GATEWAY, bind, metrics_server, prepare


class PlainService(bentoml.Service[Any]):
    """Keeps BentoML's life cycle, and leaves every request to our own application.

    BentoML's own index page loads Google Tag Manager, its probes would answer ahead of the Host check, its
    errors are not problem details, and its tracing and access log cost more than a cached answer does.
    Its API routes, which unpickle what they are sent, go with the rest.
    """

    def to_asgi(self, is_main: bool = True) -> Any:
        async def answer(scope: Scope, receive: Receive, send: Send) -> None:
            await bentoml.get_current_service().app(scope, receive, send)

        app = super().to_asgi(is_main)
        assert isinstance(app, Starlette)
        app.user_middleware.clear()
        app.router.routes.clear()
        app.router.default = answer
        return app


class _Application:
    """It names no `bentoml.depends`: each would be a process that is called with pickles."""

    name: str

    @bentoml.on_startup
    async def start(self) -> None:
        # Imported here, so that a stage holds only its own code, and BentoML's supervisor holds none.
        self.stack = AsyncExitStack()
        if self.name == GATEWAY:
            from pianoprint_services.gateway import gateway_app

            self.app: Any = await self.stack.enter_async_context(gateway_app(read_settings()))
        else:
            from pianoprint_services.rpc.server import stage_app
            from pianoprint_services.stages import start_stage

            self.app = stage_app(start_stage(self.name))
        # What the imports left lives as long as the process; a full collection over it stalls a request.
        gc.freeze()

    @bentoml.on_shutdown
    async def stop(self) -> None:
        await self.stack.aclose()


def in_process(name: str) -> PlainService:
    """For `pianoprint serve`, which does the start-up itself."""
    return _service(name, type(name, (_Application,), {"name": name}))


def supervised(role: str, image: bentoml.images.Image) -> PlainService:
    """For `bentoml serve`, whose supervisor opens the port and starts a second process to answer on it."""

    class Supervised(_Application):
        name = role

        @bentoml.on_deployment
        @staticmethod
        def before_listening() -> None:
            """In the supervisor, where a refusal ends the command. The other process would be restarted."""
            # Called from Python, BentoML does not tell the address, so take it to be every one.
            command = click.get_current_context(silent=True)
            options = command.params if command and "host" in command.params else {"host": "0.0.0.0"}
            with _reported_by_command():
                settings = read_settings(host=options["host"], port=options.get("port"))
                address = settings.host, settings.port
                if "port" in options:  # BentoML would report a taken one with a traceback
                    with bind(*address) as trial:
                        address = trial.getsockname()[:2]
                prepare(settings, role, *address)

        @bentoml.on_startup
        async def start(self) -> None:
            # BentoML gives every server on a machine the same folder, which would mix their metrics.
            os.environ.pop("PROMETHEUS_MULTIPROC_DIR", None)
            configure_logging(settings := read_settings(), service=role)
            await super().start()
            if role == GATEWAY and settings.metrics_port:
                self.stack.enter_context(metrics_server(settings, settings.metrics_port))

    with _reported_by_command():
        settings = read_settings()
    # BentoML's own default is every address.
    return _service(role, Supervised, image, http={"host": settings.host, "port": settings.port})


@contextmanager
def _reported_by_command() -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise click.ClickException(str(error)) from None


def _service(
    name: str, inner: type, image: bentoml.images.Image | None = None, **config: Any
) -> PlainService:
    # BentoML labels its metrics by raw path, so anyone could make them grow without bound.
    options: Any = {"metrics": {"enabled": False}, **config}
    title = "pianoprint" if name == GATEWAY else f"pianoprint_{name}"
    return PlainService(name=title, inner=inner, config=options, image=image)
