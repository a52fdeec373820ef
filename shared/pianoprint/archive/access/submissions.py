"""One submission under an idempotency key: which try is at work on it, and then the answer that it got."""

import secrets
from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, insert, select, update
from sqlalchemy.exc import IntegrityError

from pianoprint.archive.access.schema import submissions
from pianoprint.archive.database.connection import Database

KEPT_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Answer:
    fingerprint: str  # of the request
    status: int
    headers: dict[str, str]
    body: bytes


class Submission:
    """Each instance is one try. It holds the submission by a lease, so that a crashed one lets go."""

    def __init__(self, database: Database, caller: str, label: str, *, lease_seconds: float) -> None:
        self._database, self._lease_seconds = database, lease_seconds
        self._names = {"caller": caller, "label": label, "attempt": secrets.token_hex(8)}
        self._row = (submissions.c.caller == caller) & (submissions.c.label == label)
        self._held = (
            self._row & (submissions.c.attempt == self._names["attempt"]) & submissions.c.status.is_(None)
        )

    def claim(self) -> Answer | bool:
        """The answer that an earlier try got. Else whether this try may go ahead, no other being at work."""
        try:
            with self._database.transaction() as (connection, now):
                connection.execute(delete(submissions).where(submissions.c.expires < now))
                row = connection.execute(select(submissions).where(self._row)).first()
                if row is None:
                    connection.execute(
                        insert(submissions).values(**self._names, expires=now + self._lease_seconds)
                    )
                    return True
        except IntegrityError:
            return False
        return False if row.status is None else Answer(row.fingerprint, row.status, row.headers, row.body)

    def renew(self) -> bool:
        """Whether this try still holds the submission."""
        with self._database.transaction() as (connection, now):
            renewal = update(submissions).where(self._held).values(expires=now + self._lease_seconds)
            return connection.execute(renewal).rowcount == 1

    def keep(self, answer: Answer) -> None:
        with self._database.transaction() as (connection, now):
            self.keep_within(connection, now, answer)

    def keep_within(self, connection: Connection, now: float, answer: Answer) -> bool:
        """Keep the answer as part of the caller's transaction. False if this try no longer holds it."""
        kept = update(submissions).where(self._held).values(**asdict(answer), expires=now + KEPT_SECONDS)
        return connection.execute(kept).rowcount == 1

    def release(self) -> None:
        with self._database.transaction() as (connection, _):
            connection.execute(delete(submissions).where(self._held))
