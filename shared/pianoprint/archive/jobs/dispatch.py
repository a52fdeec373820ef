"""What the records still owe: messages to the broker, and the removal of ended jobs' files."""

from collections.abc import Callable, Sequence

from sqlalchemy import and_, or_, select

from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs.job import ENDED


def relay(
    database: Database,
    send: Callable[[str, str, str], None],
    *,
    idle: Sequence[str],
    shared: bool,
    patience: float,
) -> None:
    """Call `send(job, kind, route)` for queued jobs that need a message.

    A job still queued `patience` seconds after its message left, on a route where a worker stands `idle`,
    has lost that message. A `shared` broker is told of every new job. A worker's private one is told only of
    the job that it will take next, which leaves the rest to other workers.
    """
    with database.transaction() as (connection, now):
        unsent = jobs.c.sent.is_(None)
        due = and_(jobs.c.route.in_(idle), or_(unsent, jobs.c.sent < now - patience))
        query = select(jobs.c.id, jobs.c.kind, jobs.c.route, jobs.c.attempt).filter_by(state="queued")
        query = query.where(jobs.c.lease_until <= now, or_(due, unsent) if shared else due)
        waiting = connection.execute(query.order_by(jobs.c.created).limit(100 if shared else 1)).all()
    for job, kind, route, attempt in waiting:
        send(job, kind, route)
        with database.transaction() as (connection, now):
            connection.execute(jobs.update().filter_by(id=job, attempt=attempt).values(sent=now))


def has_work(database: Database, route: str, worker: str) -> bool:
    """Whether a job waits on the route, or this worker holds one."""
    with database.transaction() as (connection, now):
        waiting = and_(jobs.c.state == "queued", jobs.c.route == route, jobs.c.lease_until <= now)
        held = and_(jobs.c.state == "running", jobs.c.worker == worker)
        return connection.scalar(select(jobs.c.id).where(waiting | held).limit(1)) is not None


def tidy(database: Database, remove: Callable[[str, str], None]) -> None:
    """Call `remove(job, kind)` for every ended job, until that has once run to its end."""
    with database.transaction() as (connection, _):
        query = select(jobs.c.id, jobs.c.kind).filter_by(tidied=False).where(jobs.c.state.in_(ENDED))
        ended = connection.execute(query).all()
    for job, kind in ended:
        remove(job, kind)
        with database.transaction() as (connection, _):
            connection.execute(jobs.update().filter_by(id=job).values(tidied=True))
