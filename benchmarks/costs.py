"""The time that some work takes, and the most memory that a process and its children hold meanwhile."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from statistics import median
from typing import NamedTuple

import psutil

ROUNDS, ENOUGH_SECONDS = 5, 0.5
SAMPLE_SECONDS, SAMPLES_A_LISTING = 0.02, 10


class Cost(NamedTuple):
    seconds: float
    peak: int  # bytes


def cost(pid: int, work: Callable[[], object], *, rounds: int = 1) -> Cost:
    """The median of up to `rounds` runs: slow work is run only once."""
    root, done, times = psutil.Process(pid), threading.Event(), list[float]()
    samples = [root.memory_info().rss]

    def watch() -> None:
        family = [root]
        while True:
            last = done.wait(SAMPLE_SECONDS)
            with suppress(psutil.NoSuchProcess):
                # Finding the children takes milliseconds, which the work would have to share.
                if last or len(samples) % SAMPLES_A_LISTING == 0:
                    family = [root, *root.children(recursive=True)]
            samples.append(sum(map(_resident, family)))
            if last:
                return

    (watcher := threading.Thread(target=watch)).start()
    try:
        while len(times) < rounds and sum(times) < ENOUGH_SECONDS:
            began = time.perf_counter()
            work()
            times.append(time.perf_counter() - began)
    finally:
        done.set()
        watcher.join()
    return Cost(median(times), max(samples))


def resident_bytes(pid: int) -> int:
    """Of a process and its children together."""
    root = psutil.Process(pid)
    return sum(map(_resident, (root, *root.children(recursive=True))))


def _resident(process: psutil.Process) -> int:
    try:
        return int(process.memory_info().rss)
    except psutil.NoSuchProcess:
        return 0
