"""Run the gateway, by default with every stage and a worker beside it, or run one stage as a service."""

import logging
import os
import signal
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from ipaddress import ip_address
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from pianoprint.archive.access.owner import key_file, make_owner_key, read_owner_key, sign_in_link
from pianoprint.archive.access.restoring import suspend_restored_keys
from pianoprint.errors import InputError
from pianoprint.io.permissions import close_home, private_folder
from pianoprint.logs import configure_logging, is_structured
from pianoprint.settings import SECRETS, SERVICES, SHORTEST_KEY, Settings
from pianoprint_workers.queue.supervisor import supervised_worker

DRAIN_SECONDS = 20  # inside the 30 s that Kubernetes and Compose users commonly allow before a kill
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's usual 60 s, so the proxy is always the one to hang up

log = logging.getLogger(__name__)


def serve(settings: Settings, *, service: str | None = None) -> None:
    """Serve until SIGTERM or Ctrl-C, then finish the requests in hand and return."""
    if service is not None and service not in SERVICES:
        raise InputError(f'There is no service "{service}". Choose from: {", ".join(SERVICES)}.', "parameter")
    with bind(settings.host, settings.port) as listener, suppress(KeyboardInterrupt), ExitStack() as stack:
        # uvicorn raises the signal again once it has drained; this turns that into a plain return.
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        configure_logging(settings, service=service or "gateway")
        bento = _stage(settings, service, listener, stack) if service else _gateway(settings, listener, stack)

        import uvicorn

        config = uvicorn.Config(
            bento.to_asgi(),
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


def _gateway(settings: Settings, listener: socket.socket, stack: ExitStack) -> Any:
    settings.service_urls()  # refuses a part of them
    listener.listen(2048)  # clients that come while it is starting wait in the backlog
    _prepare_environment(settings, settings.home)
    owner_key = _owner_key(settings)
    if settings.metrics_port:
        stack.enter_context(_metrics_alone(settings, settings.metrics_port))

    # Late, because BentoML reads its home on import, and a taken port should be reported at once.
    from pianoprint_services.gateway import gateway

    url = _url(listener)
    _say(settings, f"Serving on {url} (Ctrl-C stops it). The API is described at {url}/docs")
    if owner_key and sys.stderr.isatty():
        page = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
        _say(settings, f"Sign in as the owner: {sign_in_link(page, owner_key)}")
    elif owner_key:  # a log is kept, and read by others
        how = f"pianoprint keys owner --link {url}"
        _say(settings, f"The owner's key is in {key_file(settings.home)}. To sign in, run: {how}")
    if settings.serve_worker:
        stack.enter_context(supervised_worker(settings))
    return gateway(settings)


def _stage(settings: Settings, name: str, listener: socket.socket, stack: ExitStack) -> Any:
    """uvicorn opens the port once the stage has started. Until then a call is refused, not kept waiting."""
    token = settings.service_token.get_secret_value() if settings.service_token else ""
    if not _is_private(listener) and len(token) < SHORTEST_KEY:
        raise InputError(
            f"Other machines could call the {name} service on {settings.host}. Set PIANOPRINT_SERVICE_TOKEN "
            f"here and on the gateway to {SHORTEST_KEY} or more characters, "
            'such as "openssl rand -hex 32" prints.',
            "setting",
        )
    # A service may have no home, or one that it can only read.
    _prepare_environment(settings, Path(stack.enter_context(TemporaryDirectory(prefix="pianoprint-"))))

    from pianoprint_services.stages.standalone import apart

    _say(settings, f"Serving {name} on {_url(listener)} (Ctrl-C stops it).")
    return apart(name)


def bind(host: str, port: int) -> socket.socket:
    listener = socket.socket(socket.AF_INET6 if ":" in host else socket.AF_INET)
    if os.name == "posix":  # on Windows it would let two servers share the port
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    if listener.family == socket.AF_INET6:
        listener.setsockopt(socket.IPPROTO_IPV6, socket.IPV6_V6ONLY, 1)
    # Headers and body go out in two writes, and Nagle's algorithm would hold the second for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    try:
        listener.bind((host.strip("[]"), port))
    except OSError as error:
        listener.close()
        raise _cannot_listen(host, port, error, "--port or --host") from None
    return listener


def _cannot_listen(host: str, port: int, error: OSError, how: str) -> InputError:
    message = f"Cannot listen on {host}, port {port}: {error.strerror}. Choose another with {how}."
    return InputError(message, "address")


def _url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _is_private(listener: socket.socket) -> bool:
    return ip_address(listener.getsockname()[0]).is_loopback


def _say(settings: Settings, message: str) -> None:
    """Plainly to a person, and as a record where the log is JSON."""
    if is_structured(settings):
        log.info("%s", message)
    else:
        print(message, file=sys.stderr)


@contextmanager
def _metrics_alone(settings: Settings, port: int) -> Iterator[None]:
    from prometheus_client import CollectorRegistry, start_http_server

    from pianoprint.archive.database.connection import Database
    from pianoprint_services.runtime import metrics
    from pianoprint_services.runtime.job_metrics import JobMetrics

    with closing(Database(settings)) as database:
        registry = CollectorRegistry()
        registry.register(metrics.current())
        registry.register(JobMetrics(database))
        try:
            server, _ = start_http_server(port, settings.host.strip("[]"), registry)
        except OSError as error:
            raise _cannot_listen(settings.host, port, error, "PIANOPRINT_METRICS_PORT") from None
        with server:
            try:
                yield
            finally:
                server.shutdown()


def _owner_key(settings: Settings) -> str | None:
    """Made on the first start of a server that has no other key."""
    if settings.admin_key:
        return None
    try:
        suspend_restored_keys(settings)
        return read_owner_key(settings.home) or (
            None if _has_keys(settings) else make_owner_key(settings.home)
        )
    except OSError as error:
        log.warning('There is no owner\'s key yet. "pianoprint keys owner" makes it. %s', error)
        return None


def _has_keys(settings: Settings) -> bool:
    if (file := settings.sqlite_file) and not file.exists():
        return False

    from pianoprint.archive.access.keys import Keys
    from pianoprint.archive.database.connection import Database

    with closing(Database(settings)) as database:
        return bool(Keys(database).list())


def _prepare_environment(settings: Settings, folder: Path) -> None:
    """BentoML builds its services without arguments, so they take their settings from the environment."""
    bentoml_home = folder / "bentoml"
    try:
        close_home(folder)
        private_folder(bentoml_home)
    except OSError as error:
        raise InputError(
            f"Cannot write in {folder}: {error.strerror}. Set PIANOPRINT_HOME to a folder of yours.",
            "setting",
        ) from None
    os.environ.update(settings.variables(), BENTOML_HOME=str(bentoml_home))
    for name in SECRETS:  # for this process alone: each child gets `variables`, which blanks them
        if secret := getattr(settings, name):
            os.environ[f"PIANOPRINT_{name.upper()}"] = secret.get_secret_value()
