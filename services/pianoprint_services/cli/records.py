"""A list of like records, in any of the output formats."""

from __future__ import annotations

import textwrap
from collections.abc import Collection, Sequence
from datetime import datetime
from typing import TYPE_CHECKING

from pianoprint_services.cli.output import say_csv, say_json, say_table

if TYPE_CHECKING:
    from pydantic import BaseModel


def say_records(
    kind: type[BaseModel], records: Sequence[BaseModel], output_format: str, *, nested: Collection[str] = ()
) -> None:
    """The `nested` fields fit in no cell, so only JSON has them."""
    header = [field for field in kind.model_fields if field not in nested]
    if output_format == "json":
        say_json(*records)
    elif output_format == "csv":
        say_csv(header, (record.model_dump(mode="json", exclude=set(nested)).values() for record in records))
    else:
        rows = ([_cell(getattr(record, field)) for field in header] for record in records)
        say_table([header, *rows], words=len(header))


def _cell(value: object) -> str:
    if isinstance(value, datetime):
        return f"{value.astimezone():%Y-%m-%d %H:%M}"
    if value is None or isinstance(value, bool):
        return "yes" if value else "-"
    return f"{value:,}" if isinstance(value, int) else textwrap.shorten(str(value), 70, placeholder=" …")
