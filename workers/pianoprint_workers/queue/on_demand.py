"""A worker that runs only while its queue has jobs, so that an idle server does not pay for it."""

import threading
import time
from contextlib import closing, suppress

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs import dispatch, workers
from pianoprint.archive.jobs.job import Queue
from pianoprint.settings import Settings
from pianoprint_workers.queue.supervisor import supervised_worker

LOOK = 0.25  # seconds between looks at the records
LINGER = 5.0  # seconds without a job, after which the worker is stopped


class OnDemandWorker:
    def __init__(self, settings: Settings, queue: Queue, name: str, stopping: threading.Event) -> None:
        self._settings, self._queue, self._name, self._stopping = settings, queue, name, stopping
        self._database = Database(settings)

    def run(self) -> None:
        """Return once `stopping` is set and the job in hand has been handed back."""
        with closing(self._database):
            while self._wait_for_job():
                with supervised_worker(self._settings, self._queue, self._name):
                    self._wait_until_idle()
            with suppress(OSError):
                self._stand_in(0)

    def _wait_for_job(self) -> bool:
        lease, registered = self._settings.job_lease_seconds, -float("inf")
        while not self._stopping.is_set():
            with suppress(OSError):  # the maintenance logs an outage
                if time.monotonic() - registered > lease / 5:
                    self._stand_in(lease)
                    registered = time.monotonic()
                if dispatch.has_work(self._database, self._queue, self._name):
                    return True
            self._stopping.wait(LOOK)
        return False

    def _wait_until_idle(self) -> None:
        needed = time.monotonic()
        while time.monotonic() - needed < LINGER and not self._stopping.wait(LOOK):
            with suppress(OSError):  # a running job outlasts an outage
                if not dispatch.has_work(self._database, self._queue, self._name):
                    continue
            needed = time.monotonic()

    def _stand_in(self, seconds: float) -> None:
        """Count as the worker, under its name, so that no job is told that nobody will take it."""
        workers.register(self._database, self._name, [self._queue], seconds, hears_broker=True)
