"""Probes and metrics. They run on the event loop, so they answer however busy the lanes are."""

from fastapi import APIRouter
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST

from pianoprint_services.metrics import exposition

router = APIRouter(tags=["monitoring"], default_response_class=PlainTextResponse)


@router.get("/livez")
async def live() -> str:
    """The process answers."""
    return "ok\n"


@router.get("/readyz")
async def ready() -> str:
    """The services have started. Redis is not asked, since answers come without it."""
    return "ok\n"


@router.get("/metrics")
async def metrics() -> PlainTextResponse:
    """Metrics in the text format of Prometheus."""
    return PlainTextResponse(exposition(), media_type=CONTENT_TYPE_LATEST)
