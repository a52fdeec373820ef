"""Which rows are the same performance, found in memory that does not grow with the music.

Runs meet only where their intervals agree, and votes only where their pair does. So each are split into
buckets on disk by just that, and one bucket is in memory at a time.

A match is a pair: two tracks that were each cut from one tape side match the side, and not each other.
"""

import json
import logging
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import merge
from itertools import chain, combinations, groupby, islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from sqlalchemy import Row, bindparam, func, select

from pianoprint.archive.batches.attributing import read_row
from pianoprint.archive.batches.audit import (
    CONFLICT,
    CONFLICT_IF_AGREED,
    SAME,
    label_keys,
    label_of,
    recalled_attention,
)
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.members import Member
from pianoprint.archive.batches.schema import VERSION, batches, rows
from pianoprint.archive.database.connection import Database
from pianoprint.arrays import Ints
from pianoprint.catalogue.item import Item
from pianoprint.corpus import duplicates
from pianoprint.corpus.duplicates import RUNS, VOTES, Suspect, Table
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.parallel import cores, map_in_order
from pianoprint.performance.notes import Performance

BUCKET = 100_000  # records
# A few votes within a few beats are one shared lick. Most suspects are that, and each costs two readings.
LICK_SECONDS, LICK_VOTES = 2.0, 15
MOST_NAMED = 20  # other rows in one row's `same_as`

# The suspects that share a first row, and the file and the stored item of each row in them.
Case = tuple[list[Suspect], dict[int, tuple[Member, str]]]
Pair = tuple[int, int]  # of rows' numbers

log = logging.getLogger(__name__)


def find_duplicates(
    database: Database,
    batch: str,
    folder: BatchFolder,
    work: Path,
    limits: Limits,
    progress: Callable[[float], None],
) -> list[Pair]:
    """The rows that share music. Of rows with the very same `music`, the first stands for all."""
    firsts = list(_identical_rows(database, batch))
    if len(firsts) < 2:
        return []
    with database.transaction() as (connection, _):
        count = connection.execute(select(func.max(rows.c.number)).filter_by(batch=batch)).scalar_one() + 1
    distinct = np.zeros(count, bool)
    distinct[firsts] = True

    files = sorted(folder.runs.glob("*.runs"))
    buckets = 1 + sum(file.stat().st_size for file in files) // RUNS.itemsize // BUCKET
    runs = (table[distinct[table["owner"]]] for table in (np.fromfile(file, RUNS) for file in files))
    by_intervals = _partition(
        runs, lambda table: table["key"] >> duplicates.LENGTH_BITS, buckets, work / "runs"
    )
    votes = (duplicates.cast_votes(np.fromfile(bucket, RUNS), count) for bucket in by_intervals)
    # By the pair's first row, whose notes are then read once for all its suspects.
    by_pair = _partition(
        votes, lambda table: (table["ballot"] >> duplicates.CHOICE_BITS) // count, 2 * buckets, work / "votes"
    )

    def cases() -> Iterator[Case]:
        for done, bucket in enumerate(by_pair):
            progress(done / len(by_pair))
            found = filter(_more_than_a_lick, duplicates.suspects(np.fromfile(bucket, VOTES), count))
            for first, its in groupby(found, lambda suspect: suspect.first):
                suspects = list(its)
                yield suspects, _locate(database, batch, [first, *(each.second for each in suspects)])

    def copies(case: Case) -> list[Pair]:
        suspects, where = case
        first = _notes(folder, *where[suspects[0].first], limits)
        seconds = (_notes(folder, *where[each.second], limits) for each in suspects)
        compared = zip(suspects, seconds, strict=True)
        return [(s.first, s.second) for s, second in compared if duplicates.compare(s, first, second)]

    def fatal(case: Case) -> list[Pair]:
        log.error("Comparing row %d with others killed its process twice, so it was left.", case[0][0].first)
        return []

    return list(chain.from_iterable(map_in_order(copies, cases(), cores(), fork=True, if_fatal=fatal)))


def _notes(folder: BatchFolder, member: Member, item: str, limits: Limits) -> Performance:
    return read_row(folder, member, Item.model_validate_json(item), limits).struck


def _more_than_a_lick(suspect: Suspect) -> bool:
    return len(suspect.times) >= LICK_VOTES or bool(np.ptp(suspect.times) >= LICK_SECONDS)


def _locate(database: Database, batch: str, numbers: Sequence[int]) -> dict[int, tuple[Member, str]]:
    query = select(rows.c.member, rows.c.item).filter_by(batch=batch, number=bindparam("which"))
    with database.transaction() as (connection, _):
        found = {number: connection.execute(query, {"which": number}).one() for number in numbers}
    return {number: (row.member, row.item) for number, row in found.items()}


def flag_duplicates(database: Database, batch: str, pairs: Iterable[Pair], performers: Sequence[str]) -> None:
    """Point matching rows at each other, and raise their attention: most, where their labels conflict."""
    identical = _identical_rows(database, batch)
    matches = {first: {first} for first, its in identical.items() if len(its) > 1}
    for one, other in pairs:
        matches.setdefault(one, {one}).add(other)
        matches.setdefault(other, {other}).add(one)
    which = {"batch": batch, "number": bindparam("which")}
    query = select(rows.c.item, rows.c.attention, rows.c.same_as).filter_by(**which)
    with database.transaction() as (connection, _):
        own = {
            number: _label_state(connection.execute(query, {"which": number}).one(), performers)
            for first in matches
            for number in identical[first]
        }
        labels = {first: {own[n].keys for n in identical[first] if own[n].keys} for first in matches}
        entries = []
        for first, matched in matches.items():
            named = list(islice(merge(*(identical[each] for each in matched)), MOST_NAMED + 1))
            for number in identical[first]:
                keys, agrees, attention = own[number]
                least = SAME
                if keys and any(keys.isdisjoint(other) for each in matched for other in labels[each]):
                    least = CONFLICT_IF_AGREED if agrees else CONFLICT
                others = [other for other in named if other != number][:MOST_NAMED]
                entries.append({"which": number, "same_as": str(others), "attention": max(attention, least)})
        if entries:
            connection.execute(rows.update().filter_by(**which), entries)
        connection.execute(batches.update().filter_by(id=batch).values(version=VERSION))


class _LabelState(NamedTuple):
    keys: frozenset[str]  # of its label
    agrees: bool
    attention: float  # that it has without any match


def _label_state(row: Row[Any, Any, Any], performers: Sequence[str]) -> _LabelState:
    item = Item.model_validate_json(row.item)
    attention = row.attention
    if row.same_as and attention in (CONFLICT, CONFLICT_IF_AGREED):  # an earlier flagging raised it
        attention = recalled_attention(item, len(performers))
    agrees = item.audit is not None and item.audit.finding == "agrees"
    return _LabelState(label_keys(label_of(item) or "", performers), agrees, attention)


def _identical_rows(database: Database, batch: str) -> dict[int, list[int]]:
    """The rows with one span of the same bytes, in order, under the first of them."""
    query = select(rows.c.number, rows.c.music).filter_by(batch=batch, status="attributed")
    query = query.where(rows.c.music.is_not(None))  # audio without piano has none
    by_music = defaultdict(list)
    with database.transaction() as (connection, _):
        for number, music in connection.execute(query.order_by(rows.c.number)):
            by_music[music].append(number)
    return {numbers[0]: numbers for numbers in by_music.values()}


def regroup(
    database: Database, batch: str, folder: BatchFolder, limits: Limits, performers: Sequence[str]
) -> None:
    """Bring a batch of version 1, whose `same_as` named all that any chain of matches reached, to pairs.

    Only the files can tell which of three or more rows match. Without them, just the stretches of one
    file are told apart.
    """
    query = select(rows.c.number, rows.c.same_as).filter_by(batch=batch).where(rows.c.same_as.is_not(None))
    firsts, groups = _identical_rows(database, batch), defaultdict(list)
    with database.transaction() as (connection, _):
        flagged = connection.execute(query.order_by(rows.c.number)).all()
        # Another process may have converted it since it was opened, and pairs must not be read as groups.
        if connection.scalar(select(batches.c.version).filter_by(id=batch)) == VERSION:
            return
    for number, same_as in flagged:
        if number in firsts:
            groups[min(number, *json.loads(same_as))].append(number)
    pairs: list[Pair] = []
    for group in groups.values():
        pairs += _pairs_in(database, batch, folder, limits, group) if len(group) > 2 else pairwise(group)
    flag_duplicates(database, batch, pairs, performers)


def _pairs_in(
    database: Database, batch: str, folder: BatchFolder, limits: Limits, group: Sequence[int]
) -> list[Pair]:
    where = _locate(database, batch, group)
    try:
        notes = [_notes(folder, *where[number], limits) for number in group]
    except (FileNotFoundError, InputError):
        items = (Item.model_validate_json(where[number][1]) for number in group[: MOST_NAMED + 1])
        return [(a.number, b.number) for a, b in combinations(items, 2) if not _disjoint(a, b)]
    return [(group[copy.first], group[copy.second]) for copy in duplicates.find_copies(notes)]


def _disjoint(one: Item, other: Item) -> bool:
    """Whether they are stretches of one file that do not overlap."""
    if one.file != other.file or not (one.listed and other.listed):
        return False
    spans = one.listed, other.listed
    return max(span.start or 0 for span in spans) >= min(span.end or np.inf for span in spans)


def _partition(
    tables: Iterable[Table], key: Callable[[Table], Ints], buckets: int, folder: Path
) -> list[Path]:
    """Write the records to at most `buckets` files, those with one key to the same file."""
    shutil.rmtree(folder, ignore_errors=True)  # an earlier attempt's
    folder.mkdir()
    for table in _gathered(tables):
        # Fibonacci hashing: the low bits of a key, the last interval, are far from even.
        bucket = (key(table).astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(33)) % buckets
        order = np.argsort(bucket, kind="stable")
        names, starts = np.unique(bucket[order], return_index=True)
        for name, part in zip(names, np.split(table[order], starts[1:]), strict=False):
            with (folder / str(name)).open("ab") as file:
                file.write(part.tobytes())
    return sorted(folder.iterdir())


def _gathered(tables: Iterable[Table]) -> Iterator[Table]:
    """Small tables joined to about a bucket's size, so that each file is opened seldom."""
    held, size = [], 0
    for table in tables:
        held.append(table)
        if (size := size + len(table)) >= BUCKET:
            yield np.concatenate(held)
            held, size = [], 0
    if size:
        yield np.concatenate(held)
