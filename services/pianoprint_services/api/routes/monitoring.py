"""Probes and metrics. Probes run on the event loop, so they answer however busy the threads are."""

from fastapi import APIRouter, Request
from fastapi.responses import PlainTextResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from pianoprint.archive.access.caller import NOBODY
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.middleware.admission import key_cache_of
from pianoprint_services.runtime.metrics import exposition
from pianoprint_services.runtime.problems import documented

router = APIRouter(tags=["monitoring"], default_response_class=PlainTextResponse)


@router.get("/livez")
async def live() -> str:
    """The process answers."""
    return "ok\n"


@router.get("/readyz", responses=documented(503))
async def ready(request: Request) -> str:
    """The services have started, and know whether callers need a key. No later outage changes that."""
    await key_cache_of(request).required()
    return "ok\n"


@router.get("/metrics")
def metrics(request: Request) -> PlainTextResponse:
    """Metrics in the text format of Prometheus. Those of the queue come from the records, and need a key."""
    from pianoprint_services.runtime.job_metrics import JobMetrics

    keyless = caller_of(request) == NOBODY
    queue = b"" if keyless else generate_latest(JobMetrics(backend_of(request).database))
    return PlainTextResponse(exposition() + queue, media_type=CONTENT_TYPE_LATEST)
