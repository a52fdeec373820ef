"""Attributions in the formats that catalogues take in. Each is written a record at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from typing import Any, NamedTuple

from pianoprint.attribution.answer import Attribution
from pianoprint.catalogue.credit import credits, timestamp
from pianoprint.catalogue.item import Item, Listed
from pianoprint.catalogue.linked_art import record, write_linked_art
from pianoprint.catalogue.spreadsheet import write_csv
from pianoprint.errors import InputError


class Format(NamedTuple):
    media_type: str
    suffix: str


FORMATS = {
    "jsonl": Format("application/x-ndjson", ".jsonl"),
    "csv": Format("text/csv; charset=utf-8", ".csv"),
    "marcxml": Format("application/marcxml+xml", ".marc.xml"),
    "pbcore": Format("application/xml", ".pbcore.xml"),
    "linked-art": Format("application/ld+json", ".jsonld"),
}


def export(
    items: Iterable[Item],
    format: str,
    *,
    header: Sequence[str] = (),
    uris: Mapping[str, str],
    places: int = 5,
    title: str = "",
    batch: str | None = None,
) -> Iterator[bytes]:
    """`header` is the catalogue's, `places` the length of a ranking in CSV, and `title` the collection's."""
    if format not in FORMATS:
        raise InputError(f'There is no format "{format}". Use one of {", ".join(FORMATS)}.', "parameter")
    if format == "jsonl":
        return (json.dumps(_line(item)).encode() + b"\n" for item in items if item.file is not None)
    rows = credits(items, header=header, uris=uris, batch=batch)
    if format == "csv":
        return write_csv(rows, header=header, places=places)
    recordings = (row for row in rows if row.item.file is not None or row.item.decision)
    if format == "marcxml":
        from pianoprint.catalogue.marc import write_marc  # late: pymarc is slow to import

        return write_marc(recordings)
    if format == "pbcore":
        from pianoprint.catalogue.pbcore import write_pbcore  # late: so is xml.sax

        return write_pbcore(recordings, title=title)
    return write_linked_art(recordings)


def export_one(
    answer: Attribution, format: str, *, file: str = "", identifier: str = "", uris: Mapping[str, str]
) -> bytes:
    """One attribution, dated now. Its Linked Art is a lone record, not a list."""
    header = ["identifier", "file"] if identifier else ["file"]
    row = Listed(line=2, cells=[identifier, file][-len(header) :], file=file, identifier=identifier or None)
    now = datetime.now(UTC)
    item = Item(number=1, status="attributed", file=file, listed=row, attribution=answer, attributed=now)
    if format == "linked-art":
        return record(next(credits([item], header=header, uris=uris))) + b"\n"
    return b"".join(export([item], format, header=header, uris=uris, places=len(answer.ranking)))


def _line(item: Item) -> dict[str, Any]:
    """A line of `pianoprint attribute --format json`, and what a catalogue or a reviewer adds to it."""
    answer = item.attribution
    line = answer.model_dump(mode="json") if answer else {"error": item.error or "not attributed yet."}
    more = {
        key: said for key, said in item.model_dump(mode="json", include={"audit", "decision"}).items() if said
    }
    if item.listed:
        more |= item.listed.model_dump(include={"identifier", "start", "end"}, exclude_none=True)
    if more and item.attributed:
        more["attributed"] = timestamp(item.attributed)
    return {"file": item.file} | line | more
