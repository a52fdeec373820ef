"""Put off a SIGTERM, so that training can write one last checkpoint."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def sigterm_deferred() -> Iterator[threading.Event]:
    """Inside the block SIGTERM only sets the event. It ends the process when the block is left."""
    asked = threading.Event()
    on_main = threading.current_thread() is threading.main_thread()
    if not on_main or signal.getsignal(signal.SIGTERM) != signal.SIG_DFL:  # a host program's own business
        yield asked
        return
    signal.signal(signal.SIGTERM, lambda *_: asked.set())
    try:
        yield asked
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        if asked.is_set():
            signal.raise_signal(signal.SIGTERM)
