"""Work spread over the cores, with its results in order."""

from __future__ import annotations

import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future

MOST_CORES = 8  # more threads only wait for the interpreter lock, and a pod sees every core of its node

Task = TypeVar("Task")
Done = TypeVar("Done")

_inherited: list[Callable[[Any], Any]] = []  # in a forked process, its work


def cores() -> int:
    """How many threads or processes are worth starting."""
    ours = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(ours, MOST_CORES)


def map_in_order(
    work: Callable[[Task], Done],
    tasks: Iterable[Task],
    workers: int,
    *,
    fork: bool = False,
    if_fatal: Callable[[Task], Done] | None = None,
) -> Iterator[Done]:
    """Like Executor.map, which would read every file into memory before giving its first result.

    `fork` escapes the interpreter lock, on Linux. It is only for a process of our own, where no other thread
    can be holding a lock. With it, `if_fatal` gives the result of a task that kills its process.
    """
    fork = fork and sys.platform == "linux"
    if workers == 1 and not (fork and if_fatal):
        yield from map(work, tasks)
        return
    from concurrent.futures import BrokenExecutor, ThreadPoolExecutor

    from threadpoolctl import threadpool_limits

    todo = iter(tasks)
    owed: deque[Task] = deque()
    with threadpool_limits(1, user_api="blas"):  # NumPy's own threads would spin on the workers' cores
        while True:
            pool = _forked(work, workers) if fork else ThreadPoolExecutor(workers)
            try:
                yield from _results(pool, _do_inherited if fork else work, todo, owed, 8 * workers)
                return
            except BrokenExecutor:
                if if_fatal is None:
                    raise
            finally:
                pool.shutdown(cancel_futures=True)
            yield from _one_by_one(work, owed, if_fatal)


def _results(
    pool: Executor, work: Callable[[Task], Done], tasks: Iterator[Task], owed: deque[Task], ahead: int
) -> Iterator[Done]:
    """`owed` holds the tasks that are taken and not answered: `ahead`, so that a long one idles no core."""
    pending: deque[Future[Done]] = deque()
    while True:
        for task in islice(tasks, ahead - len(pending)):
            owed.append(task)
            pending.append(pool.submit(work, task))
        if not pending:
            return
        done = pending.popleft().result()
        owed.popleft()
        yield done


def _one_by_one(
    work: Callable[[Task], Done], owed: deque[Task], if_fatal: Callable[[Task], Done]
) -> Iterator[Done]:
    """A broken pool does not say which task broke it. Only one that also kills a new process is blamed."""
    from concurrent.futures import BrokenExecutor

    while owed:
        task = owed.popleft()
        try:
            with _forked(work, 1) as pool:
                done = pool.submit(_do_inherited, task).result()
        except BrokenExecutor:
            done = if_fatal(task)
        yield done


def _forked(work: Callable[[Any], Any], workers: int) -> Executor:
    """The processes share the memory of whatever `work` holds, such as a model, and end with their parent."""
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    def follow_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        os._exit(1)

    def start() -> None:
        _inherited.append(work)
        threading.Thread(target=follow_parent, daemon=True).start()

    return ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), start)


def _do_inherited(task: Any) -> Any:
    return _inherited[-1](task)
