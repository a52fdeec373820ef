"""The threads that do the computing, so that the event loop stays free for probes and cached answers."""

import asyncio
import ctypes
import os
import platform
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from pianoprint_services.metrics import STAGE_SECONDS

LARGE_FILE = 256 * 1024  # bytes: about an hour of dense playing
MOST_THREADS = 4  # past this they only wait for the interpreter lock


class Lanes:
    """Large files go one at a time, in their own lane: that bounds memory, and they hold up no small one."""

    def __init__(self) -> None:
        self._ordinary = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS), "ordinary")
        self._large = ThreadPoolExecutor(1, "large")

    async def run(self, work: Callable[[], bytes], *, size: int) -> bytes:
        queued = time.perf_counter()

        def take_turn() -> bytes:
            STAGE_SECONDS.labels("wait").observe(time.perf_counter() - queued)
            return work()

        loop = asyncio.get_running_loop()
        if size <= LARGE_FILE:
            return await loop.run_in_executor(self._ordinary, take_turn)
        answer = loop.run_in_executor(self._large, take_turn)
        self._large.submit(_return_free_memory)
        return await answer

    def close(self) -> None:
        for lane in (self._ordinary, self._large):
            lane.shutdown(wait=False, cancel_futures=True)


def _return_free_memory() -> None:
    """glibc keeps what a thread has freed, so one huge file would leave the server 150 MB larger for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
