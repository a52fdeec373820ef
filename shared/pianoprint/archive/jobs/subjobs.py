"""Jobs that lend an idle worker to another job. They have a `parent`, and no list or metric shows them."""

from sqlalchemy import select

from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs import workers
from pianoprint.archive.jobs.records import Records, new_id

WAITED = 1.5  # seconds in which an idle worker would have taken a queued job


def add(database: Database, parent: str, kind: str, most: int) -> None:
    """Queue a subjob for each idle worker on the parent's queue, and at most `most`."""
    with database.transaction() as (connection, now):
        queue = connection.scalar(select(jobs.c.queue).filter_by(id=parent))
        failed = (jobs.c.parent == parent) & (jobs.c.state == "failed")
        query = select(jobs.c.state, jobs.c.worker, jobs.c.route)
        found = connection.execute(query.where(jobs.c.state.in_(("queued", "running")) | failed)).all()
        able = {worker.name for worker in workers.alive(connection, now) if queue in worker.routes}
    # One that failed, say for want of the shared volume, would only fail again.
    if any(job.state == "failed" for job in found):
        return
    idle = able - {job.worker for job in found}
    queued = sum(job.state == "queued" and job.route == queue for job in found)
    for _ in range(min(len(idle) - queued, most - queued)):
        Records(database).add(new_id(), kind, {}, {"parent": parent}, queue=queue, parent=parent)


def is_needed_elsewhere(database: Database, subjob: str) -> bool:
    """Whether a user's job is waiting that this subjob's worker could take."""
    with database.transaction() as (connection, now):
        name = connection.scalar(select(jobs.c.worker).filter_by(id=subjob))
        routes = [
            r for worker in workers.alive(connection, now) if worker.name == name for r in worker.routes
        ]
        waiting = select(jobs.c.id).filter_by(state="queued", parent=None).where(jobs.c.route.in_(routes))
        return connection.scalar(waiting.where(jobs.c.lease_until < now - WAITED).limit(1)) is not None


def cancel_queued(database: Database, parent: str) -> None:
    """End the subjobs that have not started. The others stop when they find no work."""
    with database.transaction() as (connection, now):
        waiting = jobs.update().filter_by(parent=parent, state="queued")
        connection.execute(waiting.values(state="cancelled", ended=now))
