"""The gateway: the one service that clients see. It calls the stages directly, unless they have URLs."""

import gc
from typing import Any

import bentoml

from pianoprint.settings import SERVICES, Settings, read_settings
from pianoprint_services.api.app import app
from pianoprint_services.api.backend import Backend
from pianoprint_services.rpc.direct import Direct
from pianoprint_services.rpc.remote import Remote
from pianoprint_services.runtime.model_versions import Editions
from pianoprint_services.stages.charts import charts
from pianoprint_services.stages.cleanup import cleanup
from pianoprint_services.stages.features import features
from pianoprint_services.stages.models import models
from pianoprint_services.stages.plain import PlainService, service


class Gateway:
    """Of a cluster. It names no dependency, since BentoML would make each one here, models and all."""

    def backend(self, settings: Settings) -> Backend:
        editions = Editions(settings.home)
        return Backend(settings, Remote(settings), editions, editions.current)

    @bentoml.on_startup
    def open(self) -> None:
        app.state.backend = self.backend(read_settings())
        # What the imports left lives as long as the process; a full collection over it stalls a request.
        gc.freeze()

    @bentoml.on_shutdown
    async def close(self) -> None:
        await app.state.backend.close()


class WholeGateway(Gateway):
    cleanup = bentoml.depends(cleanup)
    features = bentoml.depends(features)
    models = bentoml.depends(models)
    charts = bentoml.depends(charts)

    def backend(self, settings: Settings) -> Backend:
        direct = Direct(settings, {name: getattr(self, name) for name in SERVICES})
        return Backend(settings, direct, self.models.registry, self.models.registry.load)


def gateway(settings: Settings) -> PlainService[Any]:
    running = service("gateway", Gateway if settings.service_urls() else WholeGateway)
    running.mount_asgi_app(app)
    return running
