"""What every worker does several times a second, whether or not it has a job."""

import logging
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial

from celery import Celery

from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs import dispatch, workers
from pianoprint.archive.jobs.leases import Leases
from pianoprint.settings import Settings
from pianoprint_workers.queue import broker, folders
from pianoprint_workers.queue.job_slot import JobSlot
from pianoprint_workers.queue.probes import Watchdog
from pianoprint_workers.queue.webhooks import WebhookSender

INTERVAL = 0.25  # seconds between looks at the records

log = logging.getLogger(__name__)


class Maintenance:
    def __init__(
        self, app: Celery, database: Database, settings: Settings, leases: Leases, slot: JobSlot
    ) -> None:
        self._app, self._database, self._settings = app, database, settings
        self._leases, self._slot = leases, slot
        self.routes: Sequence[str] = ()
        self.registered = self._records_lost = -float("inf")
        self._reaches_broker = True
        self._clock_gap = _clock_gap()

    def run(self, stopping: threading.Event, watchdog: Watchdog) -> None:
        """Return once `stopping` is set and the job in hand has been handed back."""
        webhooks = WebhookSender(self._database, self._settings)
        tidy = partial(folders.tidy, self._database, self._settings)
        logged: list[str] = []
        try:
            while not stopping.is_set():
                faults = []
                for step in (self._stay_registered, self._sweep, self._send_queued, tidy, webhooks.dispatch):
                    if stopping.is_set():  # in an outage each step may wait for seconds
                        break
                    watchdog.beat("maintenance")
                    try:
                        step()
                    except OSError as error:
                        if isinstance(error, RecordsError):
                            self._records_lost = time.monotonic()
                        faults.append(str(error))
                if faults and faults[:1] != logged:
                    log.warning("%s", faults[0])
                logged = faults[:1]
                stopping.wait(INTERVAL)
        finally:
            stopping.set()
            with self._slot.busy, suppress(OSError):
                self._register(0)
            webhooks.close()

    def _register(self, seconds: float) -> None:
        workers.register(self._database, self._leases.worker, self.routes, seconds, self._reaches_broker)

    def _stay_registered(self) -> None:
        if time.monotonic() - self.registered > self._settings.job_lease_seconds / 5:
            self._register(self._settings.job_lease_seconds)
            self.registered = time.monotonic()

    def _sweep(self) -> None:
        # An outage lets every lease lapse, and so does this machine's sleep. The holders get time to renew.
        before, self._clock_gap = self._clock_gap, _clock_gap()
        if self._clock_gap - before > 1:
            self._records_lost = time.monotonic()
        if time.monotonic() - self._records_lost > self._settings.job_lease_seconds:
            self._leases.sweep(sparing=self._slot.job)

    def _send_queued(self) -> None:
        shared = self._settings.redis_url is not None
        # Between two messages from Redis a worker is free for an instant, which does not mean one is lost.
        idle = self._slot.job is None and (not shared or time.monotonic() - self._slot.idle_since > 1)
        patience = self._settings.job_lease_seconds / 3
        dispatch.relay(
            self._database, self._send, idle=self.routes if idle else (), shared=shared, patience=patience
        )

    def _send(self, job: str, kind: str, route: str) -> None:
        try:
            broker.send(self._app, job, kind, route)
            self._reaches_broker = True
        except ConnectionError:
            self._reaches_broker = False
            raise


def _clock_gap() -> float:
    """It grows while the machine sleeps, since the monotonic clock then stands still."""
    return time.time() - time.monotonic()
