"""The gateway: the one service that clients see. In a single process it calls the stages directly."""

import gc

import bentoml

from pianoprint.settings import read_settings
from pianoprint_services.api.app import app
from pianoprint_services.api.backend import Backend
from pianoprint_services.bento.attribution import attribution
from pianoprint_services.bento.cleanup import cleanup
from pianoprint_services.bento.features import features
from pianoprint_services.bento.plain import service


class Gateway:
    cleanup = bentoml.depends(cleanup)
    features = bentoml.depends(features)
    attribution = bentoml.depends(attribution)

    @bentoml.on_startup
    def open(self) -> None:
        app.state.backend = Backend(read_settings(), self.cleanup, self.features, self.attribution)
        # What the imports left lives as long as the process; a full collection over it stalls a request.
        gc.freeze()

    @bentoml.on_shutdown
    async def close(self) -> None:
        await app.state.backend.close()


gateway = service("gateway", Gateway)
gateway.mount_asgi_app(app)
