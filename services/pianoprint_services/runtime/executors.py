"""The threads that do the computing, and the bounds on what may wait for them."""

import asyncio
import ctypes
import platform
import threading
import time
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from contextvars import copy_context
from typing import TypeVar

from pianoprint.cancellation import cancellation
from pianoprint.parallel import cores
from pianoprint.settings import Settings
from pianoprint_services.runtime.metrics import STAGE_SECONDS
from pianoprint_services.runtime.problems import RefusalError

LARGE_FILE = 256 * 1024  # bytes: about an hour of dense playing
LONGEST_WAIT = 60  # seconds that a large file waits for its turn; a proxy gives up at about this
MOST_THREADS = 4  # past this they only wait for the interpreter lock

Result = TypeVar("Result")


async def run_cancellable(work: Callable[[], Result], executor: Executor) -> Result:
    """Run `work` on a thread, in this request's context. Cancelling drops it, or stops it if it has begun."""
    context, cancelled = copy_context(), threading.Event()
    context.run(cancellation.set, cancelled)
    running = executor.submit(context.run, work)
    try:
        return await asyncio.wrap_future(running)
    except asyncio.CancelledError:
        cancelled.set()
        if not running.cancel():
            # Its turn and its upload are given up only when the thread has let go of them.
            with suppress(asyncio.CancelledError):
                await asyncio.gather(asyncio.wrap_future(running), return_exceptions=True)
        raise


class LargeFileQueue:
    """Large files take turns, which bounds memory. Only so many wait, and only for so long."""

    def __init__(self, settings: Settings, *, at_once: int = 1) -> None:
        self._turns = asyncio.Semaphore(at_once)
        self._most, self._count = settings.max_large_requests, 0

    @asynccontextmanager
    async def turn(self, large: bool) -> AsyncIterator[None]:
        if not large:
            yield
            return
        if self._count >= self._most:
            raise self._too_long()
        self._count += 1
        try:
            try:
                async with asyncio.timeout(LONGEST_WAIT):
                    with STAGE_SECONDS.labels("line").time():
                        await self._turns.acquire()
            except TimeoutError:
                raise self._too_long() from None
            try:
                yield
            finally:
                self._turns.release()
        finally:
            self._count -= 1

    def _too_long(self) -> RefusalError:
        detail = "The server has too many large files in hand. Try again in a moment."
        return RefusalError(503, "overloaded", detail, {"Retry-After": "1"})


class Executors(LargeFileQueue):
    """Keeps the event loop free for probes. Large files have their own thread, and hold up no small one."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._ordinary = ThreadPoolExecutor(min(cores(), MOST_THREADS), "ordinary")
        self._large = ThreadPoolExecutor(1, "large")

    async def run(self, work: Callable[[], Result], *, large: bool) -> Result:
        queued = time.perf_counter()

        def take_turn() -> Result:
            STAGE_SECONDS.labels("wait").observe(time.perf_counter() - queued)
            return work()

        if not large:
            return await run_cancellable(take_turn, self._ordinary)
        try:
            return await run_cancellable(take_turn, self._large)
        finally:
            with suppress(RuntimeError):  # the executor is shut down
                self._large.submit(_return_free_memory)

    def close(self) -> None:
        for executor in (self._ordinary, self._large):
            executor.shutdown(wait=False, cancel_futures=True)


def _return_free_memory() -> None:
    """glibc keeps what a thread has freed, so one huge file would leave the server 150 MB larger for good."""
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
