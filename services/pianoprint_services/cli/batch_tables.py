"""Batches and their rows, in any of the output formats."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from pianoprint_services.cli.output import remark, say, say_csv, say_json, say_table

if TYPE_CHECKING:
    from pianoprint.archive.batches.batch import Batch
    from pianoprint.catalogue.item import Item

ROW = ("row", "file", "finding", "label", "suggestion", "confidence", "same as", "decision", "remark", "note")
SUMMARY = ("id", "name", "state", "submitted")
SHOWN = ("rows", "attributed", "failed", "no_file", "doubts", "same", "decided")
MOST_NAMED = 10  # files in one remark


def say_batches(found: Sequence[Batch], output_format: str) -> None:
    from pianoprint.archive.batches.batch import Counts

    if output_format == "json":
        say_json(*found)
    elif output_format == "csv":
        rows = (
            [b.id, b.name, b.state, b.created.isoformat(), *b.counts.model_dump().values()] for b in found
        )
        say_csv([*SUMMARY, *Counts.model_fields], rows)
    elif found:
        say_table([[*SUMMARY, *SHOWN], *map(_summary, found)], words=len(SUMMARY))
    else:
        remark("There are no batches to list.")


def say_counts(batch: Batch) -> None:
    if batch.warning:
        say(batch.warning)
    model, title = f"{batch.model.name} {batch.model.version}", batch.name or batch.id
    say(f"{title}: {batch.state}. Model {model}. Catalogue: {batch.catalogue or 'none'}.")
    say(", ".join(f"{sort} {count:,}" for sort, count in batch.counts if count))
    say()


def say_passed_over(batch: Batch) -> None:
    for group in batch.passed_over:
        some = ", ".join(f'"{file}"' for file in group.files[:MOST_NAMED])
        more = f" and {group.count - MOST_NAMED:,} more" if group.count > MOST_NAMED else ""
        remark(f"Passed over. {group.why} ({some}{more}).")


def say_items(items: Sequence[Item], output_format: str) -> None:
    if output_format == "json":
        say_json(*items)
    elif output_format == "csv":
        say_csv(ROW, map(_cells, items))
    else:
        say_table([ROW, *map(_cells, items)], words=len(ROW))


def _summary(batch: Batch) -> list[str]:
    cells = {sort: f"{getattr(batch.counts, sort):,}" for sort in SHOWN}
    counts = (cells | ({"doubts": "none checked"} if batch.warning else {})).values()
    return [batch.id, batch.name, batch.state, f"{batch.created.astimezone():%Y-%m-%d %H:%M}", *counts]


def _cells(item: Item) -> list[str]:
    listed, answer, audit, decision = item.listed, item.attribution, item.audit, item.decision
    remarks = [item.error, audit.reason if audit and audit.finding != "agrees" else None]
    cells = (
        str(item.number),
        item.file or (listed.file if listed else None),
        audit.finding if audit else "unlabelled" if answer else item.status,
        listed.performer if listed else None,
        answer.performer if answer else None,
        answer.confidence if answer else None,
        " ".join(map(str, item.same_as)),
        f"{decision.action} {decision.performer or decision.rejected or ''}".strip() if decision else None,
        " ".join(filter(None, [*remarks, *(answer.warnings if answer else ())])),
        item.note,
    )
    return [cell or "" for cell in cells]
