"""Follow a job on standard error until it ends, and do its work here if that is wanted."""

import signal
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

from tqdm import tqdm

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.job import ENDED, Job
from pianoprint.archive.jobs.leases import Leases
from pianoprint.archive.jobs.records import Records
from pianoprint.settings import Settings
from pianoprint_services.cli.output import plain
from pianoprint_services.cli.progress import LOG_SECONDS
from pianoprint_workers.queue.attempt import Attempt, worker_name
from pianoprint_workers.queue.folders import tidy

LOOK = 0.1  # seconds between looks at the record


def follow(records: Records, job_id: str, *, until: threading.Event | None = None) -> Job:
    """Show the log and the progress: a bar in a terminal, and a line now and then in a log."""
    seen, said, said_at = 0, ("", ""), 0.0
    form = "{percentage:3.0f}% |{bar:20}| {elapsed} {desc}"
    with tqdm(total=1.0, bar_format=form, leave=False, dynamic_ncols=True, disable=None) as bar:
        while True:
            last = until is not None and until.is_set()
            job = records.get(job_id)
            for line in records.log(job_id, after=seen):
                seen = line.number
                # The caller reports a failure, as the command's error.
                if not (job.error and line.text.startswith("Failed: ")):
                    bar.write(plain(line.text), sys.stderr)
            if job.state in ENDED or last:
                return job
            doing = ", ".join([job.stage or job.state, *(f"{k} {v:.3g}" for k, v in job.metrics.items())])
            changed = (job.stage, job.notice or "") != said
            if changed and job.notice and until is None:
                bar.write(plain(job.notice), sys.stderr)
            if not bar.disable:
                bar.n = job.progress
                bar.set_description_str(plain(doing))
            elif (
                job.stage and job.state == "running" and (changed or time.monotonic() - said_at > LOG_SECONDS)
            ):
                bar.write(plain(f"{job.progress:4.0%} {doing}"), sys.stderr)
                said_at = time.monotonic()
            said = (job.stage, job.notice or "")
            time.sleep(LOOK)


def work_here(database: Database, settings: Settings, job_id: str) -> Job:
    """Be the job's worker. Ctrl-C cancels the job; SIGTERM leaves it queued, with its checkpoints."""
    records, leases = Records(database), Leases(database, settings, worker_name())
    stopping, done = threading.Event(), threading.Event()

    def work() -> None:
        try:
            while not stopping.is_set() and records.get(job_id).state not in ENDED:
                leases.sweep()
                if lease := leases.claim(job_id):
                    Attempt(leases, lease, settings, stopping).run(gpu=True)
                else:
                    time.sleep(LOOK)
            tidy(database, settings)
        finally:
            done.set()

    before = signal.signal(signal.SIGTERM, lambda *_: stopping.set())
    with ThreadPoolExecutor(1) as thread:
        working = thread.submit(work)
        try:
            try:
                follow(records, job_id, until=done)
            except KeyboardInterrupt:
                records.cancel(job_id)
            working.result()
        finally:
            stopping.set()
            signal.signal(signal.SIGTERM, before)
    return records.get(job_id)
