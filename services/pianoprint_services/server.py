"""`pianoprint serve`: the gateway or one stage, in this process and on a socket of our own."""

import os
import signal
from contextlib import ExitStack, suppress
from tempfile import TemporaryDirectory

import uvicorn

from pianoprint.errors import InputError
from pianoprint.settings import SERVICES, Settings
from pianoprint_services.startup import GATEWAY, bind, metrics_server, prepare

DRAIN_SECONDS = 20  # inside the 30 s that Kubernetes and Compose users commonly allow before a kill
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60 s, so the proxy is always the one to hang up


def serve(settings: Settings, *, service: str | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in hand and return."""
    if service is not None and service not in SERVICES:
        raise InputError(f'There is no service "{service}". Choose from: {", ".join(SERVICES)}.', "parameter")
    with bind(settings.host, settings.port) as listener, suppress(KeyboardInterrupt), ExitStack() as stack:
        # uvicorn raises the signal again once it has drained; this turns that into a plain return.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        name = service or GATEWAY
        prepare(settings, name, *listener.getsockname()[:2])
        if name == GATEWAY:
            listener.listen(2048)  # clients that come while it is starting wait in the backlog
            os.environ["BENTOML_HOME"] = str(settings.home / "bentoml")
            if settings.metrics_port:
                stack.enter_context(metrics_server(settings, settings.metrics_port))
        else:
            # A stage may have no home that it can write in. Its port stays shut until it has started,
            # so that a call is refused and not kept waiting.
            os.environ["BENTOML_HOME"] = stack.enter_context(TemporaryDirectory(prefix="pianoprint-"))

        # Late, because BentoML reads its home on import, and a taken port should be reported at once.
        from pianoprint_services.bento import in_process

        config = uvicorn.Config(
            in_process(name).to_asgi(),
            ws="none",
            lifespan="on",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=DRAIN_SECONDS,
        )
        uvicorn.Server(config).run(sockets=[listener])
