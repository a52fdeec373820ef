"""The CSV export: the catalogue's own cells, with our columns after them."""

import codecs
import io
from collections.abc import Iterable, Iterator, Sequence

from pianoprint.attribution.result import Result, row_header
from pianoprint.catalogue.credit import Credit, timestamp
from pianoprint.catalogue.sheet import OURS
from pianoprint.io.tables import TableWriter

_FIRST = ["row", "status", "performer", "uri", "basis", "audit", "audit_reason", "attention", "same_as"]
_REVIEW = ["attributed", "decision", "reviewer", "decided", "note", "rejected"]


def write_csv(rows: Iterable[Credit], *, header: Sequence[str], places: int) -> Iterator[bytes]:
    results = row_header(places)
    ours = [*_FIRST, *(column for column in results if column != "performer"), *_REVIEW]
    out = io.StringIO(newline="")
    # Without a catalogue, a column of file names lets the export be filled in and sent as one.
    writer = TableWriter(out, [*(header or ["file"]), *(OURS + column for column in ours)])
    yield codecs.BOM_UTF8 + _drain(out)  # without the mark, Excel reads UTF-8 as the local code page
    for row in rows:
        item = row.item
        hers = item.listed.cells if header and item.listed else [""] * len(header) or [row.file]
        heard = Result(item.file or "", item.attribution).as_row(places)
        cells = dict(zip(results, heard, strict=True)) | _cells(row)
        writer.write([*hers, *map(cells.get, ours)])
        yield _drain(out)


def _cells(row: Credit) -> dict[str, str | float | None]:
    item, decision = row.item, row.item.decision
    uris = [named.uri or "" for named in row.performers]  # each in its name's place
    cells: dict[str, str | float | None] = {
        "row": item.number,
        "status": item.status,
        "performer": "; ".join(named.name for named in row.performers),
        "uri": "; ".join(uris) if any(uris) else None,
        "basis": "reviewer" if decision else "machine" if item.attribution else None,
        "attention": round(item.attention, 3),
        "same_as": " | ".join(map(str, item.same_as)),
        "error": item.error,
        "attributed": timestamp(item.attributed) if item.attributed else None,
    }
    if item.audit:
        cells |= {"audit": item.audit.finding, "audit_reason": item.audit.reason}
    if decision:
        cells |= {"decision": decision.action, "reviewer": decision.reviewer, "note": decision.note}
        cells |= {"decided": timestamp(decision.time), "rejected": decision.rejected}
    return cells


def _drain(out: io.StringIO) -> bytes:
    text = out.getvalue()
    out.seek(0)
    out.truncate()
    return text.encode(errors="replace")
