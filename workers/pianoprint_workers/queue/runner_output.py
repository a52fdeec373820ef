"""What a runner has said, gathered for the next heartbeat."""

import json
import logging
import threading
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from typing import Any

from pianoprint.archive.jobs.job import Curves
from pianoprint.archive.jobs.log import KEPT_LINES

MOST_POINTS = 200  # on one curve
RECORD = "\x1e"  # starts a line of the runner's output that is a log record, as JSON

log = logging.getLogger("pianoprint.job")


class RunnerOutput:
    """Threads call `read_events` and `read_log`; the attempt reads the rest."""

    def __init__(self, curves: Curves, *, echo: bool = False) -> None:
        """With `echo`, the runner's output goes to this process's log as well as to the job's."""
        self._echo = echo
        self.lines: deque[str] = deque(maxlen=KEPT_LINES)
        self.columns: dict[str, Any] = {}  # replaced whole, so that a reader needs no lock
        self.wants_seal = False
        self.outcome: dict[str, Any] | None = None
        self.urgent = threading.Event()
        self.over = False
        self._curves = curves

    def read_log(self, stream: Iterable[bytes]) -> None:
        for line in stream:
            level, text = logging.INFO, line.decode(errors="replace").rstrip()
            if text.startswith(RECORD):
                with suppress(ValueError):  # cut short by a kill
                    level, text = json.loads(text[1:])
            self.lines.extend(part.rstrip() for part in text.split("\n") if part.strip())
            if self._echo and text:
                log.log(level, "%s", text)

    def read_events(self, stream: Iterable[bytes]) -> None:
        for line in stream:
            if not line.endswith(b"\n"):  # cut short by a kill
                break
            event = json.loads(line)
            if event["event"] == "progress":
                self._advance(event["progress"], event["stage"], event["metrics"])
            elif event["event"] == "seal":
                self.wants_seal = True
                self.urgent.set()
            else:
                self.outcome = event
                break
        self.over = True
        self.urgent.set()

    def _advance(self, progress: float, stage: str, metrics: dict[str, float]) -> None:
        self._curves = self._curves | {
            name: extend(self._curves.get(name, []), progress, value) for name, value in metrics.items()
        }
        self.columns = {"progress": progress, "stage": stage, "curves": self._curves}


def extend(curve: list[tuple[float, float]], progress: float, value: float) -> list[tuple[float, float]]:
    """The curve with a new last point. What a crash undid goes, and a long curve stays evenly spaced.

    >>> extend([(0.1, 3.0), (0.2, 2.0), (0.3, 1.0)], 0.2, 2.5)
    [(0.1, 3.0), (0.2, 2.5)]
    """
    points = [point for point in curve if point[0] < progress] + [(progress, value)]
    if len(points) > MOST_POINTS:
        del points[min(range(1, len(points) - 1), key=lambda i: points[i + 1][0] - points[i - 1][0])]
    return points
