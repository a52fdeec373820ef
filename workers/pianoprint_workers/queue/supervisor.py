"""The worker that `pianoprint serve` keeps running beside itself."""

import logging
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial

from pianoprint.archive.jobs.job import Queue
from pianoprint.settings import Settings
from pianoprint_workers.queue import child_process

FIRST_PAUSE, LONGEST_PAUSE = 0.5, 30.0  # seconds before a start
GRACE = 8  # seconds for the worker to checkpoint its job and hand it back

log = logging.getLogger(__name__)


@contextmanager
def supervised_worker(settings: Settings, queue: Queue = "cpu", name: str = "") -> Iterator[None]:
    """Without a name, the worker is called after its process."""
    closing = threading.Event()
    keep_running = partial(_keep_running, settings, [queue, name], closing)
    thread = threading.Thread(target=keep_running, name="supervisor", daemon=True)
    thread.start()
    try:
        yield
    finally:
        closing.set()
        thread.join()


def _keep_running(settings: Settings, arguments: list[str], closing: threading.Event) -> None:
    # Even the first start waits, so that its imports do not compete with the server's own start.
    pause = FIRST_PAUSE
    while not closing.wait(pause):
        began = time.monotonic()
        worker = child_process.start("pianoprint_workers.queue.worker", arguments, settings.variables())
        while worker.poll() is None and not closing.wait(0.2):
            pass
        # BentoML and systemd signal the worker along with the server, which is no crash.
        if not closing.wait(FIRST_PAUSE):
            log.warning("The worker ended with status %s. Starting another.", worker.returncode)
        worker.terminate()
        with suppress(subprocess.TimeoutExpired):
            worker.wait(GRACE)
        child_process.kill(worker)
        pause = FIRST_PAUSE if time.monotonic() - began > LONGEST_PAUSE else min(2 * pause, LONGEST_PAUSE)
