"""What a Celery task does: claim the job that its message names, and make one attempt at it."""

import logging
import threading
import time
from contextvars import copy_context
from functools import partial

from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs.job import State
from pianoprint.archive.jobs.leases import Lease, Leases
from pianoprint.logs import is_structured, job_id, request_id
from pianoprint.settings import Settings
from pianoprint_workers.queue.attempt import Attempt
from pianoprint_workers.queue.probes import Watchdog

log = logging.getLogger(__name__)


class JobSlot:
    """A worker's room for one job."""

    def __init__(
        self, leases: Leases, settings: Settings, watchdog: Watchdog, stopping: threading.Event
    ) -> None:
        self._leases, self._settings, self._watchdog, self._stopping = leases, settings, watchdog, stopping
        self.busy = threading.Lock()
        self.job: str | None = None
        self.idle_since = -float("inf")

    def run(self, job: str) -> State | None:
        """The job's state after the attempt, or None if it was not ours to take."""
        with self.busy:
            self.job = job
            try:
                if not self._stopping.is_set() and (lease := self._leases.claim(job)):
                    copy_context().run(self._attempt, lease)
                    return None if self._stopping.is_set() else self._leases.state(job)
            except RecordsError as error:
                log.warning("Job %s waits. %s", job, error)
            finally:
                self._watchdog.forget("job")
                self.job, self.idle_since = None, time.monotonic()
        return None

    def _attempt(self, lease: Lease) -> None:
        request_id.set(lease.request_id)
        job_id.set(lease.job)
        log.info("Job %s: attempt %d starts.", lease.job, lease.attempt)
        (beat := partial(self._watchdog.beat, "job"))()
        echo = is_structured(self._settings)
        attempt = Attempt(self._leases, lease, self._settings, self._stopping, echo=echo, on_beat=beat)
        attempt.run(gpu=lease.queue != "cpu")
        log.info("Job %s: attempt %d is over.", lease.job, lease.attempt)
