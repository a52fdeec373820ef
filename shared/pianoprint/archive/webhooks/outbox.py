"""What a worker does with the deliveries that are owed. A claim is one conditional UPDATE, as for a job."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import Row, null, select

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.log import storable
from pianoprint.archive.webhooks.schema import deliveries, webhooks

MINUTE, HOUR, DAY = 60, 3600, 86400
PAUSES = (5, MINUTE, 5 * MINUTE, 30 * MINUTE, 2 * HOUR, 4 * HOUR, 8 * HOUR, 10 * HOUR)  # between attempts
CLAIM = MINUTE  # after which a sender that has not reported counts as dead
KEPT = 30 * DAY


@dataclass(frozen=True)
class Message:
    id: str
    endpoint: str
    job: str
    attempt: int
    url: str
    secret: str = field(repr=False)
    body: str


def message_id(delivery: Row[Any]) -> str:
    return f"msg_{delivery.job}{delivery.endpoint}"


def event_type(delivery: Row[Any]) -> str:
    return f"job.{delivery.outcome}"


class Outbox:
    def __init__(self, database: Database) -> None:
        self._database = database

    def waiting(self) -> list[str]:
        """The endpoints for which something is due."""
        query = select(webhooks.c.id).join(deliveries, deliveries.c.endpoint == webhooks.c.id).distinct()
        with self._database.transaction() as (connection, now):
            return list(connection.scalars(query.where(deliveries.c.due <= now)))

    def claim(self, endpoint: str) -> Message | None:
        """Take the delivery that is longest due. None means that there is none, or another worker won it."""
        query = select(deliveries, webhooks.c.url, webhooks.c.secret).filter_by(endpoint=endpoint)
        query = query.join(webhooks, deliveries.c.endpoint == webhooks.c.id).order_by(deliveries.c.due)
        with self._database.transaction() as (connection, now):
            if (row := connection.execute(query.where(deliveries.c.due <= now).limit(1)).first()) is None:
                return None
            change = deliveries.update().filter_by(endpoint=endpoint, job=row.job, attempts=row.attempts)
            change = change.where(deliveries.c.due <= now)
            change = change.values(attempts=row.attempts + 1, due=now + CLAIM, tried=now)
            if not connection.execute(change).rowcount:
                return None
        return Message(message_id(row), endpoint, row.job, row.attempts + 1, row.url, row.secret, _body(row))

    def report(self, message: Message, answer: str, *, delivered: bool) -> None:
        change = deliveries.update().filter_by(
            endpoint=message.endpoint, job=message.job, attempts=message.attempt
        )
        with self._database.transaction() as (connection, now):
            if delivered or message.attempt > len(PAUSES):
                change = change.values(dict.fromkeys(("due", "request", "result", "error", "cause"), null()))
                change = change.values(state="delivered" if delivered else "failed")
            else:
                change = change.values(due=now + PAUSES[message.attempt - 1])
            connection.execute(change.values(answer=storable(answer)))

    def prune(self) -> None:
        """Forget deliveries that were settled long ago, and any that came as their endpoint was removed."""
        with self._database.transaction() as (connection, now):
            old = deliveries.c.due.is_(None) & (deliveries.c.tried < now - KEPT)
            orphaned = deliveries.c.endpoint.not_in(select(webhooks.c.id))
            connection.execute(deliveries.delete().where(old | orphaned))


def _body(delivery: Row[Any]) -> str:
    data = {"id": delivery.job, "kind": delivery.kind, "state": delivery.outcome}
    data |= {name: getattr(delivery, name) for name in ("request", "result", "error", "cause")}
    ended = datetime.fromtimestamp(delivery.ended, UTC).isoformat().replace("+00:00", "Z")
    return json.dumps({"type": event_type(delivery), "timestamp": ended, "data": data}, separators=(",", ":"))
