"""Progress on standard error: a bar in a terminal, and a line now and then in a log."""

import shutil
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

import click

from pianoprint.io.times import clock
from pianoprint_services.cli.output import plain, remark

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


class AudioProgress:
    """How far each transcription has come. In a terminal it is one line, which goes when the file is done."""

    def __init__(self) -> None:
        self._last = time.monotonic()

    def __call__(self, name: str, done: float, total: float) -> None:
        line = f"Transcribing {name}: {clock(done)} of {clock(total)}"
        if sys.stderr.isatty():
            shown = plain(line)[1 - shutil.get_terminal_size().columns :] if done < total else ""
            sys.stderr.write(f"\r\x1b[K{shown}\r")
            sys.stderr.flush()
        elif done < total and time.monotonic() - self._last >= LOG_SECONDS:
            self._last = time.monotonic()
            remark(line)


def show_transcribing() -> None:
    """Show the progress of any audio that this command meets."""
    from pianoprint.attribution.inputs import watching

    click.get_current_context().with_resource(watching(AudioProgress()))
