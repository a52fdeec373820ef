"""A worker's /livez and /readyz. A restart cures no outage, so only a stuck worker fails the first."""

import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import closing, contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from pianoprint.archive.database.connection import Database
from pianoprint.errors import InputError
from pianoprint.settings import Settings

Check = Callable[[], str | None]  # what is wrong, if anything


class Watchdog:
    """When each of a worker's loops last ran."""

    def __init__(self, settings: Settings, patience: float) -> None:
        self._settings, self._patience = settings, patience
        self._last: dict[str, float] = {}
        self._database_is_up = False

    def beat(self, loop: str) -> None:
        self._last[loop] = time.monotonic()

    def forget(self, loop: str) -> None:
        self._last.pop(loop, None)

    def stuck(self) -> str | None:
        late = self._late()
        return f"stuck: {', '.join(late)}" if late and self._database_is_up else None

    def watch(self, stopping: threading.Event) -> None:
        """A database that hangs holds a loop up too, so a late one is blamed only if the database answers."""
        while not stopping.wait(self._patience / 10):
            self._database_is_up = bool(self._late()) and self._database_answers()

    def _late(self) -> list[str]:
        return [loop for loop, last in self._last.copy().items() if time.monotonic() - last > self._patience]

    def _database_answers(self) -> bool:
        try:
            with closing(Database(self._settings)) as database, database.transaction():
                return True
        except OSError:
            return False


@contextmanager
def answering(host: str, port: int, checks: Mapping[str, Check]) -> Iterator[None]:
    """Serve each check at its path."""

    class Probe(BaseHTTPRequestHandler):
        timeout = 5

        def do_GET(self) -> None:
            check = checks.get(self.path.partition("?")[0])
            fault = check() if check else f"Ask for {' or '.join(checks)}."
            body = f"{fault or 'ok'}\n".encode()
            self.send_response(404 if not check else 503 if fault else 200)
            self.send_header("Content-Type", "text/plain; charset=utf-8")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, format: str, *args: object) -> None:
            """Probes are not logged."""

    class Server(ThreadingHTTPServer):
        address_family = socket.AF_INET6 if ":" in host else socket.AF_INET

        def server_bind(self) -> None:
            # The inherited one also looks the host's name up, which can take seconds.
            self.socket.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            self.socket.bind(self.server_address)

        def handle_error(self, *_: object, **__: object) -> None:
            """A prober that hangs up early is no fault of the worker's."""

    try:
        server = Server((host.strip("[]"), port), Probe)
    except OSError as error:
        advice = "Choose another with PIANOPRINT_WORKER_PORT or PIANOPRINT_HOST."
        raise InputError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. {advice}", "address"
        ) from None
    with server:
        threading.Thread(target=server.serve_forever, args=[0.1], name="probes", daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()
