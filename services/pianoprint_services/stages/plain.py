"""A BentoML service without the pages and middleware that BentoML adds to each."""

from typing import Any, TypeVar

import bentoml
from starlette.applications import Starlette

Inner = TypeVar("Inner")


class PlainService(bentoml.Service[Inner]):
    """Keeps BentoML's life cycle and dependencies, and leaves every request to the mounted application.

    BentoML's own index page loads Google Tag Manager, its probes would answer ahead of the Host check, its
    errors are not problem details, and its tracing and access log cost more than a cached answer does.
    Its API routes, which unpickle what they are sent, go with the rest.
    """

    def to_asgi(self, is_main: bool = True) -> Any:
        app = super().to_asgi(is_main)
        assert isinstance(app, Starlette)
        app.user_middleware.clear()
        app.router.routes.clear()
        [(app.router.default, _, _)] = self.mount_apps
        return app


def service(name: str, inner: type[Inner]) -> PlainService[Inner]:
    # BentoML labels its metrics by raw path, so anyone could make them grow without bound.
    return PlainService(name=name, inner=inner, config={"metrics": {"enabled": False}})
