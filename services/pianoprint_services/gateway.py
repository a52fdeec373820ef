"""The gateway: the one service that clients see. It calls the stages directly, unless they have URLs."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, nullcontext

from fastapi import FastAPI

from pianoprint.settings import SERVICES, Settings
from pianoprint_services.api.app import app
from pianoprint_services.api.backend import Backend
from pianoprint_services.rpc.direct import Direct
from pianoprint_services.rpc.remote import Remote
from pianoprint_services.stages import start_stage
from pianoprint_workers.queue.supervisor import supervised_worker


@asynccontextmanager
async def gateway_app(settings: Settings) -> AsyncIterator[FastAPI]:
    """The API, with a worker beside it if the settings ask for one."""
    if settings.service_urls():
        app.state.backend = Backend(settings, Remote(settings))
    else:
        stages = {name: start_stage(name) for name in SERVICES}
        app.state.backend = Backend(settings, Direct(settings, stages), stages["models"].registry)
    try:
        with supervised_worker(settings) if settings.serve_worker else nullcontext():
            yield app
    finally:
        await app.state.backend.close()
