"""A worker: Celery takes jobs from its queues one at a time, while the main thread does the rounds."""

import logging
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from contextvars import copy_context
from functools import partial
from importlib.util import find_spec

from kombu.exceptions import OperationalError
from redis.exceptions import RedisError

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs import dispatch, workers
from pianoprint.archive.jobs.job import Queue, RecordsError, route
from pianoprint.archive.jobs.leases import Lease, Leases
from pianoprint.errors import InputError
from pianoprint.logs import configure_logging, is_structured, job_id, request_id
from pianoprint.settings import Settings, read_settings
from pianoprint_workers.queue import child_process, folders
from pianoprint_workers.queue.attempt import Attempt, worker_name
from pianoprint_workers.queue.broker import TASK, celery_app, queue_name
from pianoprint_workers.queue.probes import Pulses
from pianoprint_workers.queue.retention import clear_out
from pianoprint_workers.queue.webhooks import Courier

ROUND = 0.25  # seconds between looks at the records
CLEARING = 60  # seconds between looks for what is kept no longer
STUCK = 120  # seconds: several times the longest wait for a database or a Redis that is down

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, settings: Settings, queues: Sequence[Queue]) -> None:
        self.name = worker_name()
        self.stopping = threading.Event()
        self._settings, self._queues = settings, queues
        self._pulses = Pulses(settings, STUCK)
        torch = {False, find_spec("torch") is not None}
        self._routes = sorted({route(queue, torch=needed) for queue in queues for needed in torch})
        self._database = Database(settings)
        self._leases = Leases(self._database, settings, self.name)
        self._courier = Courier(self._database, settings)
        self._app = celery_app(settings)

        @self._app.task(name=TASK, shared=False, lazy=False)
        def run_job(job: str) -> None:
            self._take(job)

        self._working = threading.Lock()
        self._job: str | None = None
        self._idle_since = self._signed_in = self._records_lost = -float("inf")
        self._hears_broker = True
        self._trouble = ""

    def run(self) -> None:
        """Work until SIGTERM or Ctrl-C. The job in hand is then queued again, with its checkpoints."""
        for stop in (signal.SIGTERM, signal.SIGINT):
            signal.signal(stop, lambda *_: self.stopping.set())
        if "gpu" in self._queues:
            threading.Thread(target=_warn_if_no_gpu, name="gpu", daemon=True).start()
        threading.Thread(target=self._pulses.watch, args=[self.stopping], name="pulses", daemon=True).start()
        # Celery logs a traceback for each failed try to reach Redis. The rounds say so once.
        logging.getLogger("celery.worker.consumer").setLevel(logging.CRITICAL)
        consumer = threading.Thread(target=self._consume, name="celery", daemon=True)
        consumer.start()
        # Apart from the rounds, since a large batch takes seconds to delete.
        threading.Thread(target=self._keep_clearing, name="clearing", daemon=True).start()
        try:
            while not self.stopping.is_set():
                if not consumer.is_alive():
                    raise InputError("Celery has stopped. Check PIANOPRINT_REDIS_URL.", "setting")
                self._round()
                time.sleep(ROUND)
        finally:
            self.stopping.set()
            with self._working, suppress(OSError):
                workers.sign_in(self._database, self.name, self._routes, 0, self._hears_broker)
            self._courier.close()

    def why_stuck(self) -> str | None:
        return self._pulses.stuck()

    def why_unready(self) -> str | None:
        """A worker is ready once it has reached the records. No later outage changes that."""
        if self.stopping.is_set():
            return "stopping"
        return "waiting for the job records" if self._signed_in == -float("inf") else None

    def _consume(self) -> None:
        self._app.set_current()
        queues = [queue_name(route) for route in self._routes]
        self._app.WorkController(
            queues=queues,
            pool_cls="solo",
            concurrency=1,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
        ).start()

    def _keep_clearing(self) -> None:
        while not self.stopping.is_set():
            try:
                clear_out(self._database, self._settings)
            except Exception:
                log.exception("Old jobs and drafts could not be cleared out.")
            self.stopping.wait(CLEARING)

    def _take(self, job: str) -> None:
        with self._working:
            self._job = job
            try:
                if not self.stopping.is_set() and (lease := self._leases.claim(job)):
                    copy_context().run(self._attempt, lease)
            except RecordsError as error:
                log.warning("Job %s waits. %s", job, error)
            finally:
                self._pulses.rest("job")
                self._job, self._idle_since = None, time.monotonic()

    def _attempt(self, lease: Lease) -> None:
        request_id.set(lease.request_id)
        job_id.set(lease.job)
        log.info("Job %s: attempt %d starts.", lease.job, lease.attempt)
        (pulse := partial(self._pulses.beat, "job"))()
        echo = is_structured(self._settings)
        attempt = Attempt(self._leases, lease, self._settings, self.stopping, echo=echo, pulse=pulse)
        attempt.run(gpu=lease.queue == "gpu")
        log.info("Job %s: attempt %d is over.", lease.job, lease.attempt)

    def _round(self) -> None:
        faults = []
        for chore in (self._sign_in, self._sweep, self._relay, self._tidy, self._courier.dispatch):
            if self.stopping.is_set():  # in an outage each chore may wait for seconds
                return
            self._pulses.beat("rounds")
            try:
                chore()
            except OSError as error:
                if isinstance(error, RecordsError):
                    self._records_lost = time.monotonic()
                faults.append(str(error))
        if faults and faults[0] != self._trouble:
            log.warning("%s", faults[0])
        self._trouble = faults[0] if faults else ""

    def _sign_in(self) -> None:
        seconds = self._settings.job_lease_seconds
        if time.monotonic() - self._signed_in > seconds / 5:
            workers.sign_in(self._database, self.name, self._routes, seconds, self._hears_broker)
            self._signed_in = time.monotonic()

    def _sweep(self) -> None:
        # An outage lets every lease lapse, so the holders get time to renew theirs.
        if time.monotonic() - self._records_lost > self._settings.job_lease_seconds:
            self._leases.sweep(sparing=self._job)

    def _tidy(self) -> None:
        folders.tidy(self._database, self._settings)

    def _relay(self) -> None:
        shared = self._settings.redis_url is not None
        # Between two messages from Redis a worker is free for an instant, which does not mean one is lost.
        idle = self._job is None and (not shared or time.monotonic() - self._idle_since > 1)
        patience = self._settings.job_lease_seconds / 3
        dispatch.relay(
            self._database, self._send, idle=self._routes if idle else (), shared=shared, patience=patience
        )

    def _send(self, job: str, route: str) -> None:
        try:
            self._app.send_task(TASK, [job], queue=queue_name(route))
            self._hears_broker = True
        except (OperationalError, RedisError) as error:
            self._hears_broker = False
            raise ConnectionError(f"Queued jobs wait until Redis is back: {error}") from error


def _warn_if_no_gpu() -> None:
    if not find_spec("torch"):
        log.warning(
            'This worker has no torch, which GPU jobs need. Install the extra "train" (make install).'
        )
    elif not sees_gpu():
        log.warning("torch sees no GPU here, so this worker will run the gpu queue's jobs on its CPU.")


def sees_gpu() -> bool:
    """Asked in a subprocess, so that an idle worker holds neither torch nor the GPU's memory."""
    probe = "import torch; raise SystemExit(not torch.cuda.is_available())"
    return subprocess.run([sys.executable, "-P", "-c", probe], capture_output=True).returncode == 0


if __name__ == "__main__":  # as the child of `pianoprint serve`
    configure_logging(settings := read_settings(), service="worker")
    worker = Worker(settings, ["cpu"])
    child_process.hold(worker.stopping.set)
    worker.run()
