"""Stopping work that nobody waits for any more. A thread cannot be killed, so long loops ask."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from threading import Event
from typing import Any

POLL_SECONDS = 0.05  # how often a thread that waits asks whether it still should

cancellation: ContextVar[Event | None] = ContextVar("cancellation", default=None)


class Cancelled(BaseException):
    """Like KeyboardInterrupt it is no Exception, so nothing takes it for a fault of a file or model."""


def stop_if_cancelled() -> None:
    if (event := cancellation.get()) and event.is_set():
        raise Cancelled


@contextmanager
def holding(lock: Any) -> Iterator[None]:
    """Like `with lock`, but cancelled work gives up its wait."""
    while not lock.acquire(timeout=POLL_SECONDS):
        stop_if_cancelled()
    try:
        yield
    finally:
        lock.release()
