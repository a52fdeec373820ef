"""What a server does before it answers, whether `pianoprint serve` or `bentoml serve` started it."""

import logging
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager

from pianoprint.archive.access.owner import key_file, make_owner_key, read_owner_key, sign_in_link
from pianoprint.archive.access.restoring import suspend_restored_keys
from pianoprint.errors import InputError
from pianoprint.io.permissions import close_home, private_folder
from pianoprint.logs import configure_logging, is_structured
from pianoprint.settings import SECRETS, SHORTEST_KEY, Settings

GATEWAY = "gateway"

log = logging.getLogger(__name__)


def prepare(settings: Settings, name: str, host: str, port: int) -> None:
    """Check that the gateway or a stage may listen at this numeric address, and make what it needs."""
    if name != GATEWAY:
        _check_token(settings, name, host)
    configure_logging(settings, service=name)
    url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
    if name == GATEWAY:
        _prepare_gateway(settings, url)
    else:
        _say(settings, f"Serving {name} on {url} (Ctrl-C stops it).")
    # BentoML builds its services without arguments, so they take their settings from the environment.
    os.environ.update(settings.variables())
    for field in SECRETS:  # for the server alone: a worker gets `variables`, which blanks them
        if secret := getattr(settings, field):
            os.environ[f"PIANOPRINT_{field.upper()}"] = secret.get_secret_value()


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


def _prepare_gateway(settings: Settings, url: str) -> None:
    settings.service_urls()  # refuses a part of them
    try:
        close_home(settings.home)
        private_folder(settings.home / "bentoml")
    except OSError as error:
        advice = "Set PIANOPRINT_HOME to a folder of yours."
        raise InputError(f"Cannot write in {settings.home}: {error.strerror}. {advice}", "setting") from None
    owner_key = _owner_key(settings)
    _say(settings, f"Serving on {url} (Ctrl-C stops it). The API is described at {url}/docs")
    if owner_key and sys.stderr.isatty():
        page = url.replace("//0.0.0.0:", "//127.0.0.1:").replace("//[::]:", "//[::1]:")
        _say(settings, f"Sign in as the owner: {sign_in_link(page, owner_key)}")
    elif owner_key:  # a log is kept, and read by others
        how = f"pianoprint keys owner --link {url}"
        _say(settings, f"The owner's key is in {key_file(settings.home)}. To sign in, run: {how}")


def _check_token(settings: Settings, name: str, host: str) -> None:
    token = settings.service_token.get_secret_value() if settings.service_token else ""
    if not (host.startswith("127.") or host == "::1") and len(token) < SHORTEST_KEY:
        raise InputError(
            f"Other machines could call the {name} service on {settings.host}. Set PIANOPRINT_SERVICE_TOKEN "
            f"here and on the gateway to {SHORTEST_KEY} or more characters, "
            'such as "openssl rand -hex 32" prints.',
            "setting",
        )


def _say(settings: Settings, message: str) -> None:
    """Plainly to a person, and as a record where the log is JSON."""
    if is_structured(settings):
        log.info("%s", message)
    else:
        print(message, file=sys.stderr)


@contextmanager
def metrics_server(settings: Settings, port: int) -> Iterator[None]:
    """The gateway's metrics on a port of their own, with no key."""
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
