"""The Celery application, for `celery -A pianoprint_workers.app` and Flower."""

import logging
from typing import Any

from celery import signals

from pianoprint.errors import InputError
from pianoprint.io.terminal import PlainFormatter
from pianoprint.settings import read_settings
from pianoprint_workers.queue.worker import Worker

try:
    _worker = Worker(read_settings())
except InputError as error:  # Celery would print it under a traceback
    raise SystemExit(str(error)) from None
app = _worker.app


@signals.worker_shutting_down.connect
def _hand_job_back(**_: Any) -> None:
    """Celery alone would wait for the job to end, which may take hours."""
    _worker.stopping.set()


@signals.worker_shutdown.connect
def _log_failure(**_: Any) -> None:
    if _worker.failure:
        logging.critical("The worker cannot go on: %s", _worker.failure, exc_info=_worker.failure)


@signals.after_setup_logger.connect
def _escape_control_characters(logger: logging.Logger, format: str, **_: Any) -> None:
    """A job's log quotes file names, which must not act on a terminal."""
    for handler in logger.handlers:
        handler.setFormatter(PlainFormatter(format))
