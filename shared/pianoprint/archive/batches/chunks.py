"""The chunks of a batch, which any number of jobs take in turn.

A chunk is held for as long as the job that claimed it holds its own lease, so it needs no heartbeat. The
number of its claim is the fence: the rows and the mark `done` are written together, by the newest claim only.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from sqlalchemy import ColumnElement, Connection, bindparam, exists, func, select

from pianoprint.archive.batches.attributing import RowResult
from pianoprint.archive.batches.audit import label_of
from pianoprint.archive.batches.members import Member, audio_number
from pianoprint.archive.batches.schema import chunks, rows
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.catalogue.item import Item

CHUNK_ROWS = 32  # under a second's work: little to redo after a crash, and few transactions


@dataclass(frozen=True)
class Chunk:
    first: int
    claim: int
    rows: list[tuple[Item, Member]]


def add_chunks(connection: Connection, batch: str, waiting: Sequence[tuple[int, Member]]) -> None:
    """A chunk holds rows of MIDI, or rows of one audio file: that may be hours of work."""
    runs = ([number for number, _ in run] for _, run in groupby(waiting, lambda row: audio_number(row[1])))
    parts = (run[at : at + CHUNK_ROWS] for run in runs for at in range(0, len(run), CHUNK_ROWS))
    if entries := [{"batch": batch, "first": part[0], "last": part[-1]} for part in parts]:
        connection.execute(chunks.insert(), entries)


def columns_of(item: Item) -> dict[str, Any]:
    """What the work writes of a row. A decision has a column of its own, so the two never collide."""
    return {
        "status": item.status,
        "listed": item.listed is not None,
        "labelled": label_of(item) is not None,
        "finding": item.audit.finding if item.audit else None,
        "attention": round(item.attention, 6),
        "item": item.model_dump_json(exclude={"attention", "same_as", "decision"}),
    }


class Chunks:
    """`job` and `attempt` are those of the claimant: the batch's own job, or one of its subjobs."""

    def __init__(self, database: Database, batch: str, job: str, attempt: int) -> None:
        self._database, self._batch, self._job, self._attempt = database, batch, job, attempt
        self._ours = chunks.c.batch == batch

    def claim(self) -> Chunk | None:
        """None where all chunks are done or held, or the batch is no longer wanted."""
        while True:
            with self._database.transaction() as (connection, now):
                query = chunks.select().where(self._free(now), self._wanted()).order_by(chunks.c.first)
                if (chunk := connection.execute(query.limit(1)).first()) is None:
                    return None
                change = chunks.update().where(self._unchanged(chunk.first, chunk.claims))
                change = change.values(holder=self._job, attempt=self._attempt, claims=chunk.claims + 1)
                if connection.execute(change).rowcount:
                    waiting = rows.select().filter_by(batch=self._batch, status="waiting")
                    waiting = waiting.where(rows.c.number.between(chunk.first, chunk.last))
                    found = connection.execute(waiting.order_by(rows.c.number))
                    todo = [(Item.model_validate_json(row.item), row.member) for row in found]
                    return Chunk(chunk.first, chunk.claims + 1, todo)

    def finish(self, chunk: Chunk, results: Sequence[RowResult]) -> bool:
        """False, with nothing written, where the chunk has since gone to another."""
        entries = [columns_of(r.item) | {"music": r.music, "which": r.item.number} for r in results]
        with self._database.transaction() as (connection, _):
            change = chunks.update().where(self._unchanged(chunk.first, chunk.claim)).values(done=True)
            if not connection.execute(change).rowcount:
                return False
            connection.execute(rows.update().filter_by(batch=self._batch, number=bindparam("which")), entries)
            return True

    def release(self) -> None:
        """Free what this attempt claimed and did not finish."""
        with self._database.transaction() as (connection, _):
            held = chunks.update().filter_by(batch=self._batch, holder=self._job, attempt=self._attempt)
            connection.execute(held.filter_by(done=False).values(holder=None))

    def are_wanted(self) -> bool:
        with self._database.transaction() as (connection, _):
            return bool(connection.scalar(select(self._wanted())))

    def under_way(self) -> float:
        """The shares of their chunks that the batch's subjobs have done, summed."""
        query = select(func.sum(jobs.c.progress)).filter_by(parent=self._batch, state="running")
        with self._database.transaction() as (connection, _):
            return connection.scalar(query) or 0.0

    def counts(self) -> tuple[int, int, int]:
        """How many chunks are done, how many are free, and how many there are."""
        with self._database.transaction() as (connection, now):
            counts = (func.count().filter(chunks.c.done), func.count().filter(self._free(now)), func.count())
            done, free, total = connection.execute(
                select(*counts).select_from(chunks).where(self._ours)
            ).one()
        return done, free, total

    def _free(self, now: float) -> ColumnElement[bool]:
        holder = exists().where(jobs.c.id == chunks.c.holder, jobs.c.attempt == chunks.c.attempt)
        holder = holder.where(jobs.c.state == "running", jobs.c.lease_until >= now)
        return self._ours & ~chunks.c.done & ~holder

    def _wanted(self) -> ColumnElement[bool]:
        batch, claimant = (exists().where(jobs.c.id == job) for job in (self._batch, self._job))
        current = claimant.where(jobs.c.attempt == self._attempt, jobs.c.state == "running")
        return current & batch.where(jobs.c.ended.is_(None), ~jobs.c.cancel_requested)

    def _unchanged(self, first: int, claims: int) -> ColumnElement[bool]:
        return self._ours & (chunks.c.first == first) & (chunks.c.claims == claims) & ~chunks.c.done
