"""Batches in the job records: add one, and read it back a page at a time."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter
from sqlalchemy import ColumnElement, Connection, Row, func, select, true

from pianoprint.archive.batches.batch import Batch, Counts, Only, Order, Rows
from pianoprint.archive.batches.chunks import add_chunks, columns_of
from pianoprint.archive.batches.coverage import nothing_checked
from pianoprint.archive.batches.duplicates import regroup
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.intake import Intake
from pianoprint.archive.batches.members import audio_number
from pianoprint.archive.batches.schema import VERSION, batches, decisions, rows
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs.job import ENDED
from pianoprint.archive.jobs.log import storable
from pianoprint.archive.jobs.records import Records, within_reach
from pianoprint.attribution.answer import ModelVersion
from pianoprint.catalogue.item import Decision, Item, Turn
from pianoprint.errors import ConflictError, InputError, NotFoundError
from pianoprint.settings import Settings
from pianoprint.store.deletions import note_deletion

PAGE = 200  # rows in memory at once
_NUMBERS = TypeAdapter(list[int])
_FILTERS: dict[str, ColumnElement[bool]] = {
    "rows": true(),
    **{status: rows.c.status == status for status in ("waiting", "attributed", "failed")},
    "no_file": rows.c.status == "no-file",
    "no_row": ~rows.c.listed,
    "unlabelled": (rows.c.status == "attributed") & ~rows.c.labelled,
    **{finding: rows.c.finding == finding for finding in ("agrees", "doubts", "unsure", "unknown")},
    "same": rows.c.same_as.is_not(None),
    "decided": rows.c.decision.is_not(None),
    "undecided": rows.c.decision.is_(None),
}
_TURNS = (decisions.c.batch == rows.c.batch) & (decisions.c.number == rows.c.number)
REVIEWED_ROWS = select(
    rows,
    select(func.count()).where(_TURNS).scalar_subquery().label("revision"),
    select(decisions.c.entry).where(_TURNS).order_by(decisions.c.turn.desc()).limit(1).label("last_turn"),
)


def add_batch(connection: Connection, batch: str, intake: Intake, performers: Mapping[str, str]) -> None:
    new = batches.insert().values(id=batch, header=intake.header, performers=dict(performers))
    connection.execute(new.values(passed_over=[group.model_dump() for group in intake.passed_over]))
    for at in range(0, len(intake.items), PAGE):
        entries = [
            columns_of(item) | {"batch": batch, "number": item.number, "member": intake.place(item)}
            for item in intake.items[at : at + PAGE]
        ]
        connection.execute(rows.insert(), entries)
    add_chunks(connection, batch, intake.waiting())


def item_of(row: Row[Any]) -> Item:
    """`row` is one of REVIEWED_ROWS."""
    item = Item.model_validate_json(row.item)
    item.attention = row.attention
    item.same_as = _NUMBERS.validate_json(row.same_as) if row.same_as else []
    item.decision = Decision.model_validate_json(row.decision) if row.decision else None
    if item.decision:
        name_the_rejected(item.decision, item)
    item.revision = row.revision
    item.note = Turn.model_validate_json(row.last_turn).note if row.last_turn else ""
    return item


def name_the_rejected(turn: Turn, item: Item) -> None:
    """0.2.0 did not store whom a rejection turned down. A row's suggestion never changes, so it tells."""
    if turn.action == "rejected" and item.attribution:
        turn.rejected = turn.rejected or item.attribution.performer


def reviewed_rows(database: Database, job: str) -> int:
    """How many of a job's rows have a decision or a note, or once had."""
    query = select(func.count(decisions.c.number.distinct())).where(decisions.c.batch == job)
    with database.transaction() as (connection, _):
        return connection.execute(query).scalar_one()


def check_unreviewed(database: Database, job: str) -> None:
    """For a deletion that was not told to discard decisions."""
    if count := reviewed_rows(database, job):
        advice = "Export it first. To delete it with them, add discard_decisions=true."
        message = f'Batch "{job}" holds decisions or notes on {count:,} of its rows. {advice}'
        raise ConflictError(message, "has-decisions")


def list_batches(database: Database, settings: Settings, *, limit: int = 100) -> list[Batch]:
    """The newest first."""
    query = select(batches.c.id).join(jobs).where(within_reach()).order_by(jobs.c.created.desc()).limit(limit)
    with database.transaction() as (connection, _):
        ids = connection.scalars(query).all()
    found = []
    for batch in ids:
        with suppress(NotFoundError):  # deleted just now
            found.append(StoredBatch(database, settings, batch).describe())
    return found


class StoredBatch:
    """One batch. An id that is no batch's raises NotFoundError."""

    def __init__(self, database: Database, settings: Settings, id: str) -> None:
        self.database, self.settings = database, settings
        try:
            self.job = Records(database).get(id)
            with database.transaction() as (connection, _):
                found = connection.execute(batches.select().filter_by(id=self.job.id)).first()
        except NotFoundError:
            found = None
        if found is None:
            advice = "`pianoprint batches` and GET /v1/batches list them."
            raise NotFoundError(f'No batch "{storable(id[:100])}". {advice}', "unknown-batch")
        self.id, self.name = self.job.id, str(self.job.request["name"])
        self.header: list[str] = found.header
        self.performers: dict[str, str] = found.performers  # each with its URI, or ""
        self._passed_over = found.passed_over or []
        self.top = min(int(str(self.job.request["top"])), len(self.performers))
        self.folder = BatchFolder.of(settings.home, self.id)
        if found.version < VERSION and self.job.state in ENDED:
            regroup(database, self.id, self.folder, settings, list(self.performers))

    def describe(self) -> Batch:
        job, keys = self.job, list(Counts.model_fields)
        query = select(*(func.count().filter(_FILTERS[key]) for key in keys)).where(rows.c.batch == self.id)
        with self.database.transaction() as (connection, _):
            counts = Counts(**dict(zip(keys, connection.execute(query).one(), strict=True)))
        return Batch.model_validate(
            {
                **dict(job),
                "name": self.name,
                "model": ModelVersion(name=str(job.request["model"]), version=str(job.request["version"])),
                "catalogue": job.request["catalogue"],
                "top": self.top,
                "header": self.header,
                "has_files": self.folder.zip.exists(),
                "passed_over": self._passed_over,
                "counts": counts,
                "warning": nothing_checked(self.header, job.request, counts),
            }
        )

    def page(self, *, order: Order, only: Only = "rows", offset: int = 0, limit: int = 100) -> Rows:
        which = (rows.c.batch == self.id) & _FILTERS[only]
        keys = (rows.c.attention.desc(), rows.c.number) if order == "attention" else (rows.c.number,)
        # Numbers first, so that the database does not sort whole rows.
        numbers = select(rows.c.number).where(which).order_by(*keys).offset(offset).limit(limit)
        query = REVIEWED_ROWS.where(rows.c.batch == self.id, rows.c.number.in_(numbers.correlate(None)))
        with self.database.transaction() as (connection, _):
            total = connection.execute(select(func.count()).where(which)).scalar_one()
            return Rows(rows=list(map(item_of, connection.execute(query.order_by(*keys)))), total=total)

    def scan(self, only: Only = "rows") -> Iterator[Row[Any]]:
        """In the catalogue's order. No transaction stays open while the caller works."""
        query = REVIEWED_ROWS.where(rows.c.batch == self.id, _FILTERS[only]).order_by(rows.c.number)
        after = 0
        while True:
            with self.database.transaction() as (connection, _):
                found = connection.execute(query.where(rows.c.number > after).limit(PAGE)).all()
            yield from found
            if len(found) < PAGE:
                break
            after = found[-1].number
        StoredBatch(self.database, self.settings, self.id)  # one deleted meanwhile must not pass for whole

    def items(self) -> Iterator[Item]:
        return map(item_of, self.scan())

    def row(self, number: int) -> Row[Any]:
        with self.database.transaction() as (connection, _):
            query = REVIEWED_ROWS.filter_by(batch=self.id, number=number if 0 < number < 2**31 else 0)
            if found := connection.execute(query).first():
                return found
            last = connection.scalar(select(func.max(rows.c.number)).filter_by(batch=self.id))
        raise NotFoundError(f"This batch has no row {number}. Its rows are 1 to {last}.", "unknown-row")

    def item(self, number: int) -> Item:
        return item_of(self.row(number))

    def midi(self, row: Row[Any]) -> bytes:
        self._check_kept(row)
        try:
            return self.folder.midi(row.member, self.settings)
        except FileNotFoundError:
            self._check_kept(row)
            raise _not_transcribed(row) from None

    def listening_copy(self, row: Row[Any]) -> Path:
        self._check_kept(row)
        if (audio := audio_number(row.member)) is None:
            raise NotFoundError(f"Row {row.number} is MIDI, and has no sound. Play its notes.", "no-audio")
        if not self.folder.notes(audio).exists():
            raise _not_transcribed(row)
        return self.folder.listening_copy(audio)

    def _check_kept(self, row: Row[Any]) -> None:
        if row.member is None:
            raise NotFoundError(f"Row {row.number} has no file. Add it to a new batch.", "no-file")
        if not self.folder.zip.exists():
            message = "This batch's files have been deleted. Submit them again as a new batch."
            raise NotFoundError(message, "files-deleted")

    def check_ended(self) -> None:
        if self.job.state not in ENDED:
            advice = "Wait for it, or cancel its job."
            raise InputError(f'Batch "{self.id}" is still {self.job.state}. {advice}', "unfinished")

    def delete_files(self) -> None:
        """The rows, the results and the decisions stay."""
        self.check_ended()
        self.folder.forget_transcriptions(self.settings)
        self.folder.delete()
        note_deletion(self.settings.home)
        Records(self.database).note_files_deleted(self.id)


def _not_transcribed(row: Row[Any]) -> NotFoundError:
    message = f"Row {row.number} has not been transcribed. Its status and error say why."
    return NotFoundError(message, "not-transcribed")
