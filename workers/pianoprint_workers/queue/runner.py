"""The subprocess that does a job's work. It leaves the job's record alone, and tells its worker in JSON."""

import errno
import json
import logging
import math
import os
import signal
import sys
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pianoprint.errors import InputError
from pianoprint.logs import request_id
from pianoprint.settings import read_settings
from pianoprint_workers.queue import child_process
from pianoprint_workers.queue.runner_output import RECORD
from pianoprint_workers.tasks.kinds import Assignment, find_kind

NICENESS = 10

log = logging.getLogger("pianoprint.job")


class _ForWorker(logging.Formatter):
    """Keeps a record's level, and its traceback in one piece, on the way to the worker's log."""

    def format(self, record: logging.LogRecord) -> str:
        return RECORD + json.dumps([record.levelno, super().format(record)])


def main(channel: int, order: Mapping[str, Any]) -> None:
    os.nice(NICENESS)
    may_publish = child_process.watch_parent(lambda: os.killpg(0, signal.SIGKILL))
    request_id.set(order["request_id"])  # which the jobs that this one adds will carry
    (handler := logging.StreamHandler()).setFormatter(_ForWorker())
    logging.basicConfig(handlers=[handler])
    for package in ("pianoprint", "pianoprint_workers"):
        logging.getLogger(package).setLevel(logging.INFO)

    with os.fdopen(channel, "w", buffering=1) as events:

        def send_event(**event: Any) -> None:
            events.write(json.dumps(event) + "\n")

        def report(progress: float, stage: str, metrics: Mapping[str, float] | None = None) -> None:
            # JSON has no NaN, which is what the loss of a diverging network becomes.
            finite = {name: float(value) for name, value in (metrics or {}).items() if math.isfinite(value)}
            send_event(
                event="progress", progress=min(max(float(progress), 0), 1), stage=stage, metrics=finite
            )

        def seal() -> None:
            send_event(event="seal")
            may_publish.wait()

        try:
            work = Path(order["work"])
            assignment = Assignment(
                order["request"],
                order["inputs"],
                work,
                read_settings(),
                report,
                seal,
                order["job"],
                order["attempt"],
            )
            send_event(event="succeeded", result=find_kind(order["kind"]).work(assignment))
        except Exception as error:
            message, cause = explain(error)
            if cause == "internal":
                log.exception("The work failed.")
            send_event(event="failed", error=message, cause=cause)


def explain(error: BaseException) -> tuple[str, str]:
    """What to tell the user, and its cause."""
    link: BaseException | None = error
    while link:
        if isinstance(link, OSError) and link.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            advice = "Free some space under PIANOPRINT_HOME, and submit the job again."
            return f"The disk is full ({os.strerror(link.errno)}). {advice}", "disk-full"
        link = link.__cause__ or link.__context__
    if isinstance(error, InputError):
        return str(error), error.cause
    return f"The work failed with {type(error).__name__}: {error}. The job's log has the details.", "internal"


if __name__ == "__main__":
    main(int(sys.argv[1]), json.loads(sys.argv[2]))
