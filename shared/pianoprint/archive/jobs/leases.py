"""What a worker does with a job's record.

Every change is one conditional UPDATE. An attempt's number is its fence: once the job has been queued again,
nothing that the old attempt writes is taken, however long it was stalled.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast

from sqlalchemy import ColumnElement, Connection, and_, func, select

from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs import log
from pianoprint.archive.jobs.job import Curves, Queue, State
from pianoprint.settings import Settings


@dataclass(frozen=True)
class Lease:
    job: str
    attempt: int
    kind: str
    queue: Queue
    request: dict[str, Any]
    inputs: dict[str, Any]
    curves: Curves
    request_id: str | None


class Leases:
    def __init__(self, database: Database, settings: Settings, worker: str) -> None:
        self._database, self.worker = database, worker
        self._seconds, self._max_attempts = settings.job_lease_seconds, settings.job_max_attempts

    def claim(self, job: str) -> Lease | None:
        """Take a queued job. None means that it has been taken, has ended or does not exist."""
        with self._database.transaction() as (connection, now):
            change = jobs.update().where(jobs.c.id == job, jobs.c.state == "queued")
            change = change.values(state="running", attempt=jobs.c.attempt + 1, worker=self.worker)
            change = change.values(
                lease_until=now + self._seconds, started=func.coalesce(jobs.c.started, now)
            )
            if (row := connection.execute(change.returning(jobs)).first()) is None:
                return None
            log.append(connection, now, job, [f"Attempt {row.attempt} starts on {self.worker}."])
        return Lease(
            job, row.attempt, row.kind, row.queue, row.request, row.inputs, row.curves, row.request_id
        )

    def renew(self, lease: Lease, lines: Sequence[str] = (), **columns: Any) -> bool:
        """The heartbeat, with new values for columns such as `progress`. False means stop working."""
        with self._database.transaction() as (connection, now):
            change = jobs.update().where(_held(lease)).values(lease_until=now + self._seconds, **columns)
            if (row := connection.execute(change.returning(jobs.c.cancel_requested)).first()) is None:
                return False
            log.append(connection, now, lease.job, lines)
            return not row.cancel_requested

    def seal(self, lease: Lease) -> bool:
        """Ask for permission to publish. Either this or a cancellation wins, never both."""
        with self._database.transaction() as (connection, now):
            change = jobs.update().where(_held(lease), ~jobs.c.cancel_requested)
            return bool(
                connection.execute(change.values(sealed=True, lease_until=now + self._seconds)).rowcount
            )

    def succeed(self, lease: Lease, result: dict[str, Any]) -> None:
        with self._database.transaction() as (connection, now):
            _end(connection, now, _held(lease), "succeeded", "Succeeded.", result=result, progress=1.0)

    def fail(self, lease: Lease, error: str, cause: str) -> None:
        with self._database.transaction() as (connection, now):
            _fail(connection, now, _held(lease), error, cause)

    def give_up(self, lease: Lease, why: str, *, crashed: bool) -> None:
        """Stop holding the job: it is cancelled if that was asked for, and else queued again."""
        with self._database.transaction() as (connection, now):
            self._put_back(connection, now, _held(lease), why, crashed=crashed)

    def state(self, job: str) -> State | None:
        with self._database.transaction() as (connection, _):
            return cast("State | None", connection.scalar(select(jobs.c.state).filter_by(id=job)))

    def sweep(self, *, sparing: str | None = None) -> None:
        """Put back the jobs whose leases have lapsed.

        `sparing` is the caller's own job, whose lease also lapses when the whole machine sleeps.
        """
        with self._database.transaction() as (connection, now):
            lapsed = and_(jobs.c.state == "running", jobs.c.lease_until < now, jobs.c.id != sparing)
            # Looking first keeps an idle worker from taking SQLite's write lock twice a second.
            if connection.execute(jobs.select().where(lapsed).limit(1)).first():
                self._put_back(connection, now, lapsed, "The worker stopped answering.", crashed=True)

    def _put_back(
        self, connection: Connection, now: float, which: ColumnElement[bool], why: str, *, crashed: bool
    ) -> None:
        _end(connection, now, which & jobs.c.cancel_requested, "cancelled", "Cancelled.")
        if crashed:
            error = (
                f"{why} The job has crashed {self._max_attempts} times, so it is not tried again. "
                "Check that the worker has enough memory, and submit it anew."
            )
            _fail(connection, now, which & (jobs.c.crashes + 1 >= self._max_attempts), error, "crashed")
        change = jobs.update().where(which).values(state="queued", crashes=jobs.c.crashes + int(crashed))
        change = change.values(worker=None, lease_until=now, sent=None)
        for job in connection.scalars(change.returning(jobs.c.id)).all():
            log.append(connection, now, job, [f"{why} The job is queued again."])


def _held(lease: Lease) -> ColumnElement[bool]:
    return and_(jobs.c.id == lease.job, jobs.c.attempt == lease.attempt, jobs.c.state == "running")


def _fail(connection: Connection, now: float, which: ColumnElement[bool], error: str, cause: str) -> None:
    _end(connection, now, which, "failed", f"Failed: {error}", error=log.storable(error), cause=cause)


def _end(
    connection: Connection, now: float, which: ColumnElement[bool], state: State, line: str, **fields: Any
) -> None:
    change = jobs.update().where(which).values(state=state, ended=now, **fields)
    for job in connection.scalars(change.returning(jobs.c.id)).all():
        log.append(connection, now, job, [line])
