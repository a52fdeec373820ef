"""Attributions added to an archive's own MARCXML. New fields are spliced in; its bytes stay."""

import codecs
import json
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import count, islice
from typing import IO, NamedTuple
from xml.sax.saxutils import escape

from pymarc import Field

from pianoprint.catalogue.credit import Credit, credits
from pianoprint.catalogue.item import Item
from pianoprint.catalogue.marc import credit_fields
from pianoprint.catalogue.marc_earlier import Earlier, earlier_fields, heading_key, links_of
from pianoprint.catalogue.marc_placing import IDENTIFIERS, place_rows
from pianoprint.catalogue.marc_provenance import mark_of
from pianoprint.catalogue.marc_scanning import BLOCK, Placed, Scanned, scan
from pianoprint.errors import InputError
from pianoprint.names import name_key

HEADER_BYTES = 2000
_PERFORMS = re.compile(r"\b(?:prf|itr|mus|perf|pian|instr|musici|interpr|keyboard)", re.IGNORECASE)


class _Edit(NamedTuple):
    start: int
    end: int
    text: str = ""


class Added(NamedTuple):
    content: Iterator[bytes]
    matched: int  # records that have a row
    unplaced: list[int]  # the numbers of the rows that name a performer, and went to no record
    conflicts: dict[int, str]  # by the row's number: what a person must look at

    def first_conflicts(self) -> str:
        """As many as fit in an HTTP header that proxies let through, as a JSON object in ASCII."""
        shown: dict[int, str] = {}
        for number, why in self.conflicts.items():
            if len(json.dumps(shown | {number: why})) > HEADER_BYTES:
                break
            shown[number] = why
        return json.dumps(shown).replace("\x7f", " ")


def add_to_records(
    records: IO[bytes], items: Iterable[Item], *, uris: Mapping[str, str], batch: str | None = None
) -> Added:
    """The file with a heading and an 883 for each name. It must be seekable, and open until the last block.

    A bad file is refused by this call, before the first block is asked for.
    """
    rows = list(credits(map(_light, items), header=(), uris=uris, batch=batch))
    placing = place_rows(scan(records), rows)
    if not placing.labels:
        raise InputError("The file holds no MARC records. Export them as MARCXML.", "bad-marc")
    by_file = defaultdict[str, list[Credit]](list)
    for row in rows:
        by_file[mark_of(row).file].append(row)
    named = {row.item.number for row in rows if row.performers}
    conflicts = {number: why for number, why in placing.conflicts.items() if number in named}
    edits: list[_Edit] = []
    for place, record in enumerate(scan(records)):
        here = placing.rows.get(place, [])
        earlier = earlier_fields(record, by_file, here)
        edits += _edits(record, here, earlier)
        for old in earlier:
            if old.edited and old.own and not old.upheld:
                why = f"A name that it no longer gives stays in {placing.labels[place]}"
                conflicts[old.rows[0].item.number] = f"{why}, since a cataloguer has edited the field."
    if not placing.rows and not edits:
        raise InputError(_no_match(len(placing.labels), placing.conflicts), "no-match")
    placed = {row.item.number for found in placing.rows.values() for row in found}
    return Added(_spliced(records, edits), len(placing.rows), sorted(named - placed), conflicts)


def _no_match(records: int, conflicts: Mapping[int, str]) -> str:
    reasons = [f"Row {number}: {why}" for number, why in islice(conflicts.items(), 3)]
    advice = f"Each needs the row's identifier in 001, {', '.join(IDENTIFIERS)}, or its file's name in 856."
    return " ".join([f"None of the {records:,} records matches a row.", *reasons, advice])


def _light(item: Item) -> Item:
    """Every row is held at once, so each sheds what a record does not say."""
    answer = item.attribution and item.attribution.model_copy(update={"ranking": [], "segments": []})
    return item.model_copy(update={"attribution": answer})


def _edits(record: Scanned, rows: list[Credit], earlier: list[Earlier]) -> list[_Edit]:
    stale = {id(field) for old in earlier if old.gives_way for field in old.fields}
    if not rows and not stale:
        return []
    kept = [field for field in record.fields if id(field) not in stale]
    credited = _credited(kept)
    # A person's word on a recording is not joined by the machine's.
    settled = {row.item.number for old in earlier if not old.gives_way for row in old.rows}
    noted = {row.item.number for old in earlier if old.gives_way and old.is_note for row in old.rows}
    taken = {link for field in kept for link in links_of(field)}
    free = (link for link in count(1) if link not in taken)
    added: list[Field] = []
    for row in sorted(rows, key=lambda row: row.item.decision is None):
        if row.item.number in settled and not row.item.decision:
            continue
        if row.item.number in noted and not row.performers:
            added += credit_fields(row, None, next(free))
        for named in row.performers:
            signs = {name_key(f"{named.heading.name}, {named.heading.generation}"), named.uri} - {None}
            if credited.isdisjoint(signs):
                credited |= signs
                added += credit_fields(row, named, next(free))
    edits = [_Edit(field.start, field.end) for field in record.fields if id(field) in stale]
    for new in sorted(added, key=lambda field: field.tag):
        before = [field for field in kept if field.tag <= new.tag] or kept or record.fields
        edits.append(_Edit(before[-1].end, before[-1].end, before[-1].indent + _xml(new, record.prefix)))
    return sorted(edits, key=lambda edit: edit[:2])


def _credited(fields: list[Placed]) -> set[str | None]:
    """The names and URIs of those whom the record has as performers, or with no role at all."""
    has_work = any(field.tag == "240" for field in fields)  # which makes the main entry its composer
    found: set[str | None] = set()
    for field in fields:
        if field.tag in ("100", "110", "700", "710") and not field.values("t"):
            roles = " ".join(field.values("e", "4"))
            if _PERFORMS.search(roles) if roles else not (has_work and field.tag < "700"):
                found |= {heading_key(field), *field.values("0", "1")}
    return found


def _xml(field: Field, prefix: str) -> str:
    subfields = "".join(
        f'<{prefix}subfield code="{code}">{escape(text)}</{prefix}subfield>' for code, text in field.subfields
    )
    attributes = f'tag="{field.tag}" ind1="{field.indicator1}" ind2="{field.indicator2}"'
    return f"<{prefix}datafield {attributes}>{subfields}</{prefix}datafield>"


def _spliced(records: IO[bytes], edits: list[_Edit]) -> Iterator[bytes]:
    records.seek(0)
    # With character references, ASCII is right in UTF-8 and in every one-byte encoding.
    wide = {
        codecs.BOM_UTF16_LE: "utf-16-le",
        b"<\0": "utf-16-le",
        codecs.BOM_UTF16_BE: "utf-16-be",
        b"\0<": "utf-16-be",
    }
    encoding = wide.get(records.read(2), "ascii")
    here = records.seek(0)
    for start, end, text in edits:
        while here < start and (block := records.read(min(BLOCK, start - here))):
            here += len(block)
            yield block
        yield text.encode(encoding, "xmlcharrefreplace")
        here = records.seek(max(here, end))
    yield from iter(lambda: records.read(BLOCK), b"")
