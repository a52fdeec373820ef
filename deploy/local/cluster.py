"""The processes of a cluster, and the settings that join them."""

import os
import secrets
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Self, get_args

from filelock import FileLock, Timeout

from deploy.local.processes import (
    HOST,
    Component,
    Postgres,
    Process,
    Redis,
    StartError,
    environment,
    free_port,
)
from pianoprint.archive.access.owner import make_owner_key
from pianoprint.archive.jobs.job import Queue
from pianoprint.errors import InputError
from pianoprint.settings import SERVICES

PIANOPRINT = (sys.executable, "-m", "pianoprint_services.cli")
QUEUES: tuple[Queue, ...] = get_args(Queue)


class Cluster:
    """Every component as a process on loopback, with all data and logs under `folder`.

    `settings` go to every process by their field names. `host` applies to the gateways alone. `port` and
    `metrics_port` are the first gateway's, and each further gateway takes the next one up.
    """

    def __init__(self, folder: Path, gateways: int = 1, **settings: object) -> None:
        self.folder = folder.absolute()
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(0o700)  # it holds passwords
        self.home = Path(str(settings.get("home", self.folder / "home")))
        self.redis, self.postgres = Redis(self.folder / "redis"), Postgres(self.folder / "postgres")
        self.components: dict[str, Process] = {}
        self._closing = ExitStack()

        gateway_only = {name: settings.pop(name, None) for name in ("port", "metrics_port")}
        host = settings.pop("host", HOST)
        stores = {"redis_url": self.redis.url, "database_url": self.postgres.url}
        self.settings = stores | settings | {"home": self.home, "host": HOST, "serve_worker": False}
        self.settings |= {"metrics_port": None, "worker_port": None}
        token = {"service_token": settings.get("service_token") or secrets.token_hex(32)}

        inner = self.settings | token | dict.fromkeys([*stores, "admin_key"])
        self.services = [self._add(name, ["serve", "--service", name], inner, "port") for name in SERVICES]
        working = self.settings | {"admin_key": None}
        self.workers = [
            self._add(f"worker-{queue}", ["worker", "--queue", queue], working, "worker_port")
            for queue in QUEUES
        ]
        outer = self.settings | token | {"host": host}
        outer |= {f"{name}_url": service.url for name, service in zip(SERVICES, self.services, strict=True)}
        self.gateways = []
        for place in range(gateways):
            ports = {name: int(str(first)) + place for name, first in gateway_only.items() if first}
            self.gateways.append(
                self._add(f"gateway-{place + 1}", ["serve"], outer | ports, "port", ports.get("port"))
            )
        self.urls = [gateway.url for gateway in self.gateways]
        self.components |= {"redis": self.redis, "postgres": self.postgres}

    @property
    def key(self) -> str:
        """One with every scope."""
        return str(
            self.settings.get("admin_key") or os.getenv("PIANOPRINT_ADMIN_KEY") or make_owner_key(self.home)
        )

    def _add(
        self,
        name: str,
        arguments: list[str],
        settings: dict[str, object],
        listens: str,
        port: int | None = None,
    ) -> Component:
        port = port or free_port()
        component = Component(self.folder / name, [*PIANOPRINT, *arguments], settings | {listens: port}, port)
        self.components[name] = component
        return component

    def __enter__(self) -> Self:
        with ExitStack() as closing:
            try:
                closing.enter_context(FileLock(self.folder / "lock", timeout=0, thread_local=False))
            except Timeout:
                advice = "Stop it, or choose another folder with --folder."
                raise InputError(
                    f"A cluster is already running in {self.folder}. {advice}", "setting"
                ) from None
            closing.callback(self._stop)
            self._start()
            self._closing = closing.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.close()

    def _start(self) -> None:
        # The services need no database, so they load their libraries while it starts.
        for process in (*self.services, self.redis):
            process.launch()
        self.postgres.start()
        migration = subprocess.run(
            [*PIANOPRINT, "migrate"], env=environment(self.settings), capture_output=True, text=True
        )
        if migration.returncode != os.EX_OK:
            raise StartError(f"The database could not be migrated:\n{migration.stderr}")
        self.redis.wait_until_ready()
        for process in (*self.gateways, *self.workers):
            process.launch()
        for process in (*self.services, *self.gateways, *self.workers):
            process.wait_until_ready()

    def _stop(self) -> None:
        # Draining a request needs the services, and handing a job back needs the database.
        tiers: list[list[Process]] = [
            [*self.gateways, *self.workers],
            [*self.services, self.redis, self.postgres],
        ]
        for tier in tiers:
            for process in tier:
                process.ask_to_stop()
            for process in tier:
                process.wait_until_stopped()
