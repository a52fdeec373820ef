"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from pianoprint_services.cli.output import remark

LOG_SECONDS = 5

Item = TypeVar("Item")


def progress(
    items: Iterable[Item], total: int, *, printing: bool = False, unit: str = "file"
) -> Iterator[Item]:
    """Pass the items on. `printing` says that the caller prints each, so the bar must step aside."""
    if total < 2:
        yield from items
    elif sys.stderr.isatty():
        from tqdm import tqdm

        with tqdm(total=total, unit=unit, leave=False, dynamic_ncols=True) as bar:
            for item in items:
                if printing:
                    bar.clear()
                yield item
                if not bar.update() and printing:
                    bar.refresh()
    else:
        last = time.monotonic()
        for done, item in enumerate(items, 1):
            yield item
            if time.monotonic() - last >= LOG_SECONDS:
                last = time.monotonic()
                remark(f"{done:,} of {total:,} {unit}s")


def counter(unit: str = "file") -> Callable[[int, int], None]:
    """The same progress, for work that calls back with how many of its total are done."""
    steps: Iterator[int] = iter(())

    def step(done: int, total: int) -> None:
        nonlocal steps
        if done == 1:
            steps = progress(range(total - 1), total, unit=unit)
        next(steps, None)

    return step
