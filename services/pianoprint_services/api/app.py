"""The FastAPI application: its routes, and what every request passes through."""

from typing import Any

from fastapi import Depends, FastAPI
from starlette.middleware import Middleware
from starlette.middleware.exceptions import ExceptionMiddleware
from starlette.types import ASGIApp

from pianoprint_services.api.description import complete
from pianoprint_services.api.middleware.admission import Admission
from pianoprint_services.api.middleware.idempotency import Idempotency
from pianoprint_services.api.middleware.linger import Linger
from pianoprint_services.api.middleware.stopping import Stopping
from pianoprint_services.api.middleware.traffic import CountTraffic
from pianoprint_services.api.routes import (
    attributions,
    batches,
    charts,
    cleanups,
    continuo,
    corpora,
    explanations,
    features,
    jobs,
    keys,
    models,
    monitoring,
    notes,
    pages,
    performers,
    storage,
    studies,
    training,
    transcriptions,
    webhooks,
)
from pianoprint_services.api.scopes import check_scope
from pianoprint_services.runtime import problems
from pianoprint_services.runtime.cache import RELEASE
from pianoprint_services.runtime.guard import Guard
from pianoprint_services.runtime.request_id import RequestId


class Api(FastAPI):
    def build_middleware_stack(self) -> ASGIApp:
        # Outside even the handler of crashes, so that a 500 carries the id too.
        return RequestId(super().build_middleware_stack())

    def openapi(self) -> dict[str, Any]:
        description = super().openapi()
        if "securitySchemes" not in description["components"]:  # FastAPI keeps it between calls
            complete(description)
        return description


app = Api(
    title="pianoprint",
    summary="Tells who is playing a piano recording, how sure it is, and why.",
    version=RELEASE,
    # FastAPI's own pages load their scripts from other sites.
    docs_url=None,
    redoc_url=None,
    redirect_slashes=False,
    generate_unique_id_function=lambda route: route.name,
    middleware=[
        Middleware(Linger),
        Middleware(CountTraffic),
        Middleware(Stopping),
        Middleware(Guard),
        Middleware(ExceptionMiddleware, handlers=problems.REFUSAL_HANDLERS),
        Middleware(Admission),
        Middleware(Idempotency),
    ],
    dependencies=[Depends(check_scope)],
    exception_handlers=problems.HANDLERS,
    responses=problems.documented(403),
)
for resource in (
    attributions,
    explanations,
    cleanups,
    notes,
    features,
    charts,
    continuo,
    models,
    performers,
    corpora,
    training,
    studies,
    batches,
    transcriptions,
    keys,
    webhooks,
    storage,
    jobs,
    monitoring,
    pages,
):
    app.include_router(resource.router)
