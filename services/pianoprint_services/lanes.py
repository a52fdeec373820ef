"""The threads that do the computing, so that the event loop stays free for probes and cached answers."""

import asyncio
import os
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

        lane = self._large if size > LARGE_FILE else self._ordinary
        return await asyncio.get_running_loop().run_in_executor(lane, take_turn)

    def close(self) -> None:
        for lane in (self._ordinary, self._large):
            lane.shutdown(wait=False, cancel_futures=True)
