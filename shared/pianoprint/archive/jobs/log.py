"""Each job's log: its newest lines, numbered from 1."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from pianoprint.archive.database.schema import job_log

KEPT_LINES = 2000
LONGEST_LINE = 2000  # characters


class Line(NamedTuple):
    number: int
    time: datetime
    text: str

    def __str__(self) -> str:
        return f"{self.time:%Y-%m-%dT%H:%M:%SZ} {self.text}"


def storable(text: str) -> str:
    r"""One short line that a database takes and a terminal does not act on, whatever file name it quotes.

    >>> print(storable("Dvořák\x00\x1b[2J\udcff"))
    Dvořák\x00\x1b[2J\udcff
    """
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text[:LONGEST_LINE])


def append(connection: Connection, now: float, job: str, texts: Sequence[str]) -> None:
    """Call it after updating the job's row, whose lock keeps two writers from taking one number."""
    if not texts:
        return
    last = connection.scalar(select(func.max(job_log.c.number)).where(job_log.c.job == job)) or 0
    rows = [
        {"job": job, "number": n, "time": now, "text": storable(t)} for n, t in enumerate(texts, last + 1)
    ]
    connection.execute(job_log.insert(), rows)
    old = job_log.c.number <= last + len(texts) - KEPT_LINES
    connection.execute(job_log.delete().where(job_log.c.job == job, old))


def read(connection: Connection, job: str, after: int) -> list[Line]:
    query = job_log.select().where(job_log.c.job == job, job_log.c.number > after).order_by(job_log.c.number)
    return [Line(r.number, datetime.fromtimestamp(r.time, UTC), r.text) for r in connection.execute(query)]
