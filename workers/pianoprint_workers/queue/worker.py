"""A worker: Celery takes its jobs one at a time, while a thread does the maintenance."""

import logging
import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Sequence
from typing import Any, cast

from celery.bootsteps import StartStopStep
from celery.worker import state

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.job import Queue
from pianoprint.archive.jobs.leases import Leases
from pianoprint.errors import InputError
from pianoprint.logs import configure_logging
from pianoprint.settings import Settings, read_settings
from pianoprint_workers.queue import broker, child_process
from pianoprint_workers.queue.attempt import worker_name
from pianoprint_workers.queue.gpu import warn_if_no_gpu
from pianoprint_workers.queue.job_slot import JobSlot
from pianoprint_workers.queue.maintenance import Maintenance
from pianoprint_workers.queue.on_demand import OnDemandWorker
from pianoprint_workers.queue.probes import Watchdog
from pianoprint_workers.queue.retention import keep_clearing_out

STUCK = 120  # seconds: several times the longest wait for a database or a Redis that is down
WAKE = 0.1  # seconds


class Worker:
    """It touches nothing until `run` is called, or `celery worker` starts its `app`."""

    def __init__(self, settings: Settings, name: str = "") -> None:
        self.name, self.stopping = name or worker_name(), threading.Event()
        self.failure: Exception | None = None
        self._settings, self._database = settings, Database(settings)
        self._watchdog = Watchdog(settings, STUCK)
        leases = Leases(self._database, settings, self.name)
        slot = JobSlot(leases, settings, self._watchdog, self.stopping)
        self.app = broker.celery_app(settings, slot.run)
        self.app.steps["worker"].add(_bootstep(self))
        self._maintenance = Maintenance(self.app, self._database, settings, leases, slot)
        self._maintaining = threading.Thread(target=self._maintain, name="maintenance")

    def run(self, queues: Sequence[Queue]) -> None:
        """Work until SIGTERM or Ctrl-C. The job in hand is then queued again, with its checkpoints."""
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: self.stopping.set())
        # Celery logs a traceback for each failed try to reach Redis. The maintenance says so once.
        logging.getLogger("celery.worker.consumer").setLevel(logging.CRITICAL)
        node = f"worker-{os.getpid()}@{socket.gethostname()}"
        celery = self.app.WorkController(
            hostname=node, queues=list(queues), without_gossip=True, without_mingle=True
        )
        # In a thread that is left behind, so that a Redis that hangs does not hold up the exit.
        consumer = _in_background(celery.start)
        while consumer.is_alive() and not self.stopping.is_set():
            consumer.join(WAKE)
        self.stop()
        if self.failure:
            raise self.failure
        if celery.exitcode:
            raise InputError("Celery has stopped. Check PIANOPRINT_REDIS_URL.", "setting")

    def start(self, routes: Sequence[str]) -> None:
        self._maintenance.routes = routes
        self._maintaining.start()
        if "gpu" in routes:
            _in_background(warn_if_no_gpu)
        _in_background(self._watchdog.watch, self.stopping)
        # Not part of the maintenance, since a large batch takes seconds to delete.
        _in_background(keep_clearing_out, self._database, self._settings, self.stopping)

    def stop(self) -> None:
        self.stopping.set()
        if self._maintaining.is_alive():
            self._maintaining.join()

    def why_stuck(self) -> str | None:
        return self._watchdog.stuck()

    def why_unready(self) -> str | None:
        """A worker is ready once it has reached the records. No later outage changes that."""
        if self.stopping.is_set():
            return "stopping"
        return "waiting for the job records" if self._maintenance.registered == -float("inf") else None

    def _maintain(self) -> None:
        try:
            self._maintenance.run(self.stopping, self._watchdog)
        except Exception as error:
            self.failure = error
            state.should_stop = 1  # type: ignore[assignment]  # Celery then exits with this status


def _bootstep(worker: Worker) -> type[StartStopStep]:
    class Jobs(StartStopStep):
        """Starts and stops the worker along with Celery's."""

        def __init__(self, parent: Any, **_: Any) -> None:
            if parent.concurrency != 1 or parent.options.get("autoscale"):
                raise SystemExit("A worker runs one job at a time. To run more, start more workers.")
            self._routes = broker.select_routes(worker.app)

        def start(self, parent: Any) -> None:
            worker.start(self._routes)
            # Celery's loop sleeps until its next timer, and only then sees that the job's thread is free.
            parent.timer.call_repeatedly(WAKE, lambda: None)

        def close(self, parent: Any) -> None:
            worker.stop()

    return Jobs


def _in_background(target: Callable[..., object], *arguments: object) -> threading.Thread:
    (thread := threading.Thread(target=target, args=arguments, daemon=True)).start()
    return thread


def _run_supervised(queue: Queue, name: str) -> None:
    """Under `pianoprint serve`, the cpu queue's worker starts a second for audio, which may take hours."""
    configure_logging(settings := read_settings(), service="worker")
    worker = Worker(settings, name)
    child_process.watch_parent(worker.stopping.set)
    if queue == "cpu":
        second = OnDemandWorker(settings, "transcription", f"{worker.name}/transcription", worker.stopping)
        threading.Thread(target=second.run, name="on-demand").start()
    try:
        worker.run([queue])
    finally:
        worker.stopping.set()


if __name__ == "__main__":
    _run_supervised(cast(Queue, sys.argv[1]), sys.argv[2])
