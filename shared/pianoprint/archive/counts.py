"""Counts over all jobs. They come from the records, so every server gives the same, whoever did the work."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import func, select

from pianoprint.archive.batches.schema import chunks
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs import workers

WAIT_BOUNDS = (1, 5, 15, 60, 300, 1800, 7200, 43200)  # seconds


@dataclass(frozen=True)
class Group:
    """The jobs of one kind, queue and state."""

    kind: str
    queue: str
    state: str
    jobs: int
    oldest: float  # seconds since the first of them was submitted
    crashes: int
    waited: float  # seconds from submission to first start, summed
    started_within: tuple[int, ...]  # one count for each of WAIT_BOUNDS, then all that have started


def chunks_left(database: Database) -> Counter[str]:
    """On each queue, the chunks that unfinished batches have yet to do."""
    left = select(jobs.c.queue, func.count()).join(chunks, chunks.c.batch == jobs.c.id)
    left = left.where(jobs.c.state.in_(("queued", "running")), ~chunks.c.done).group_by(jobs.c.queue)
    with database.transaction() as (connection, _):
        return Counter(dict(connection.execute(left).all()))


def count_jobs(database: Database) -> tuple[list[Group], Counter[str]]:
    """The groups of jobs, and the number of live workers on each route."""
    wait = jobs.c.started - jobs.c.created
    keys = (jobs.c.kind, jobs.c.queue, jobs.c.state)
    totals = (func.count(), func.min(jobs.c.created), func.sum(jobs.c.crashes), func.sum(wait))
    buckets = (*(func.count().filter(wait <= bound) for bound in WAIT_BOUNDS), func.count(wait))
    with database.transaction() as (connection, now):
        rows = connection.execute(
            select(*keys, *totals, *buckets).where(jobs.c.parent.is_(None)).group_by(*keys)
        ).all()
        alive = Counter(route for worker in workers.alive(connection, now) for route in worker.routes)
    return [
        Group(kind, queue, state, count, now - first, crashes, waited or 0.0, tuple(within))
        for kind, queue, state, count, first, crashes, waited, *within in rows
    ], alive
