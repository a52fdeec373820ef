"""Which workers are alive, and so whether anyone will take a job."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row

from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import workers


def register(
    database: Database, name: str, routes: Sequence[str], seconds: float, hears_broker: bool
) -> None:
    """Count as alive for `seconds`. With 0, count as gone."""
    with database.transaction() as (connection, now):
        connection.execute(workers.delete().where((workers.c.name == name) | (workers.c.alive_until < now)))
        entry = {"name": name, "routes": routes, "alive_until": now + seconds, "hears_broker": hears_broker}
        connection.execute(workers.insert(), entry)


def alive(connection: Connection, now: float) -> Sequence[Row[Any]]:
    return connection.execute(workers.select().where(workers.c.alive_until > now)).all()


def obstacle(queue: str, route: str, live: Sequence[Row[Any]]) -> str | None:
    """Why none of these workers will take a job, or None if one will."""
    if able := [worker for worker in live if route in worker.routes]:
        if any(worker.hears_broker for worker in able):
            return None
        return "The workers cannot reach Redis. The job starts when Redis is back."
    if any(queue in worker.routes for worker in live):
        return (
            f"No worker on the {queue} queue has torch, which this job needs. "
            'Install the extra "train" for one of them (make install), and restart it.'
        )
    if queue == "gpu":
        return "No GPU worker is running. Start one with `pianoprint worker --queue gpu`."
    command = "pianoprint worker" if queue == "cpu" else f"pianoprint worker --queue {queue}"
    return f"No worker is running on the {queue} queue. Start `{command}` or `pianoprint serve`."
