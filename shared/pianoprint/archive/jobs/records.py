"""What a client does with jobs: add, read, cancel and delete those within its reach."""

import re
import secrets
from collections.abc import Callable, Mapping, Sequence
from contextvars import ContextVar
from typing import Any

from sqlalchemy import ColumnElement, Connection, Row, Table, func, select, true

from pianoprint.archive.access.caller import actor
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import PEOPLE, job_deletions, jobs
from pianoprint.archive.jobs import log, workers
from pianoprint.archive.jobs.job import ENDED, Deletion, Job, Queue, State, route
from pianoprint.errors import InputError, NotFoundError
from pianoprint.logs import request_id

# Whoever answers for a submission sets this, to store its answer in the transaction that adds the job.
receipt: ContextVar[Callable[[Connection, float, Job], None] | None] = ContextVar("receipt", default=None)


def new_id() -> str:
    return secrets.token_hex(8)


def within_reach(table: Table = jobs) -> ColumnElement[bool]:
    """The jobs that the actor may know of. To anyone else a job is as absent as one that never was."""
    caller = actor()
    if caller.scopes & {"admin", "curate"}:
        return true()
    # By the key's id, since its name may be given out again.
    own = table.c.submitted_key == caller.id
    return own | table.c.kind.in_(("training", "study")) if "train" in caller.scopes else own


class Records:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        job: str,
        kind: str,
        request: Mapping[str, Any],
        inputs: Mapping[str, Any],
        *,
        queue: Queue,
        torch: bool = False,
        reserve: float = 0,
        parent: str | None = None,
        along: Callable[[Connection], None] | None = None,
    ) -> Job:
        """Queue a job. No worker hears of it for `reserve` seconds, so that the caller can take it itself.

        What `along` writes is stored together with the job, or not at all.
        """
        with self._database.transaction() as (connection, now):
            new = jobs.insert().values(id=job, kind=kind, request=request, inputs=inputs, parent=parent)
            new = new.values(state="queued", queue=queue, route=route(queue, torch=torch))
            new = new.values(request_id=request_id.get(), **_actor_columns("submitted"))
            connection.execute(new.values(created=now, lease_until=now + reserve))
            added = _describe(_find(connection, job), now, workers.alive(connection, now))
            if keep := receipt.get():
                keep(connection, now, added)
            if along:
                along(connection)
            return added

    def waiting(self) -> int:
        with self._database.transaction() as (connection, _):
            queued = select(func.count()).where(jobs.c.state == "queued", jobs.c.parent.is_(None))
            return connection.execute(queued).scalar_one()

    def get(self, job: str) -> Job:
        with self._database.transaction() as (connection, now):
            return _describe(_find(connection, job), now, workers.alive(connection, now))

    def newest(self, *, state: State | None = None, before: str | None = None, limit: int = 100) -> list[Job]:
        """The newest jobs first. `before` is the id of the last one on the previous page."""
        query = jobs.select().filter_by(parent=None).where(within_reach())
        query = query.order_by(jobs.c.created.desc()).limit(limit)
        with self._database.transaction() as (connection, now):
            if state:
                query = query.where(jobs.c.state == state)
            if before:
                query = query.where(jobs.c.created < _find(connection, before).created)
            live = workers.alive(connection, now)
            return [_describe(row, now, live) for row in connection.execute(query)]

    def log(self, job: str, *, after: int = 0) -> list[log.Line]:
        with self._database.transaction() as (connection, _):
            return log.read(connection, _find(connection, job).id, after)

    def cancel(self, job: str) -> Job:
        """A job that nobody is working on ends now. A running one ends when its worker sees the flag."""
        with self._database.transaction() as (connection, now):
            job = _find(connection, job).id
            change = jobs.update().where(jobs.c.id == job, ~jobs.c.sealed)
            unfinished = change.where(jobs.c.state.in_(("queued", "running")))
            first = unfinished.where(~jobs.c.cancel_requested)
            connection.execute(first.values(cancel_requested=True, **_actor_columns("cancelled")))
            unheld = unfinished.where((jobs.c.state == "queued") | (jobs.c.lease_until < now))
            if connection.execute(unheld.values(state="cancelled", ended=now)).rowcount:
                log.append(connection, now, job, ["Cancelled."])
            row = _find(connection, job)
        if row.state in ("succeeded", "failed") or not row.cancel_requested:
            why = f"it has already {row.state}" if row.ended else "it is already publishing its result"
            raise InputError(f'Job "{job}" cannot be cancelled: {why}.', "too-late")
        return _describe(row, now, ())

    def delete(self, job: str) -> None:
        """Remove an ended job's record, with all that hangs off it but a note of who deleted it."""
        with self._database.transaction() as (connection, now):
            removal = jobs.delete().where(jobs.c.id == job, jobs.c.state.in_(ENDED), within_reach())
            if row := connection.execute(removal.returning(jobs)).first():
                connection.execute(jobs.delete().filter_by(parent=job))
                _note_deletion(connection, now, row, "job")

    def note_files_deleted(self, job: str) -> None:
        with self._database.transaction() as (connection, now):
            _note_deletion(connection, now, _find(connection, job), "files")

    def deletions(self, *, limit: int = 100) -> list[Deletion]:
        """The newest first."""
        query = job_deletions.select().where(within_reach(job_deletions))
        with self._database.transaction() as (connection, _):
            found = connection.execute(query.order_by(job_deletions.c.number.desc()).limit(limit))
            return [Deletion.model_validate(row._asdict()) for row in found]

    def has_worker(self, route: str) -> bool:
        with self._database.transaction() as (connection, now):
            return any(route in worker.routes for worker in workers.alive(connection, now))


def _actor_columns(action: str) -> dict[str, str | None]:
    caller = actor()
    return {f"{action}_by": log.storable(caller.name), f"{action}_key": caller.id or None}


def _note_deletion(connection: Connection, now: float, row: Row[Any], what: str) -> None:
    people = {name: getattr(row, name) for name in PEOPLE} | _actor_columns("deleted")
    connection.execute(
        job_deletions.insert().values(job=row.id, kind=row.kind, what=what, deleted=now, **people)
    )


def _find(connection: Connection, job: str) -> Row[Any]:
    key = job.strip().lower()
    # PostgreSQL refuses even to compare a text that holds a NUL.
    if re.fullmatch("[0-9a-f]+", key) and (
        row := connection.execute(jobs.select().filter_by(id=key).where(within_reach())).first()
    ):
        return row
    advice = "`pianoprint jobs` and GET /v1/jobs list them."
    raise NotFoundError(f'No job "{log.storable(job[:100])}". {advice}', "unknown-job")


def _describe(row: Row[Any], now: float, live: Sequence[Row[Any]]) -> Job:
    notice = None
    if row.state == "queued":
        notice = workers.obstacle(row.queue, row.route, live)
    elif row.state == "running" and row.lease_until < now:
        next_step = workers.obstacle(row.queue, row.route, live) or "It will be resumed."
        notice = f"Its worker has stopped answering. {next_step}"
    metrics = {name: points[-1][1] for name, points in row.curves.items()}
    return Job.model_validate({**row._asdict(), "notice": notice, "metrics": metrics})
