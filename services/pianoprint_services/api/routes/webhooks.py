"""/v1/webhooks: the addresses that are told when a job ends."""

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from pianoprint.archive.webhooks.endpoint import Delivery, DeliveryState, Endpoint, NewEndpoint
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.bodies import json_body, read_json
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options

if TYPE_CHECKING:
    from pianoprint.archive.webhooks.endpoints import Endpoints

router = APIRouter(tags=["webhooks"], responses=documented(422, 503))
UNKNOWN = documented(404)
UNKNOWN[404]["description"] = "There is no such webhook."


class WebhookRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    url: str = Field(description="Its host must be in PIANOPRINT_WEBHOOK_HOSTS.")


class Webhooks(BaseModel):
    webhooks: list[Endpoint]


class Deliveries(BaseModel):
    deliveries: list[Delivery]


class WhichDeliveries(Options):
    state: DeliveryState | None = Field(default=None, description="Only deliveries in this state.")
    limit: int = Field(default=100, ge=1, le=1000)


def _endpoints(request: Request) -> "Endpoints":
    from pianoprint.archive.webhooks.endpoints import Endpoints

    return Endpoints(backend_of(request).database)


@router.post(
    "/v1/webhooks",
    status_code=201,
    responses=documented(400, 408, 413, 507),
    openapi_extra=json_body(WebhookRequest),
)
async def add_webhook(request: Request, response: Response, _: Annotated[Options, Query()]) -> NewEndpoint:
    """Tell an address of every job that ends from now on. The secret is shown only in this answer."""
    settings = backend_of(request).settings
    asked = await read_json(request, WebhookRequest, timeout=settings.upload_timeout)
    response.headers["Cache-Control"] = "no-store"
    return await run_in_threadpool(lambda: _endpoints(request).add(asked.url, allowed=settings.webhook_hosts))


@router.get("/v1/webhooks")
def list_webhooks(request: Request, _: Annotated[Options, Query()]) -> Webhooks:
    """Every endpoint, without its secret."""
    return Webhooks(webhooks=_endpoints(request).all())


@router.delete("/v1/webhooks/{id}", status_code=204, responses=UNKNOWN)
def remove_webhook(request: Request, id: str, _: Annotated[Options, Query()]) -> None:
    """Remove an endpoint, with its deliveries, sent or not."""
    _endpoints(request).remove(id)


@router.get("/v1/webhooks/{id}/deliveries", responses=UNKNOWN)
def list_deliveries(request: Request, id: str, options: Annotated[WhichDeliveries, Query()]) -> Deliveries:
    """What was sent to an endpoint or is owed to it, newest first."""
    return Deliveries(deliveries=_endpoints(request).deliveries(id, state=options.state, limit=options.limit))
