"""What pianoprint wrote in a record before, and whether it gives way now."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from pianoprint.catalogue.credit import Credit, software, utc
from pianoprint.catalogue.marc import QUALIFIER
from pianoprint.catalogue.marc_provenance import Mark, check_of, mark_of, read_mark
from pianoprint.catalogue.marc_scanning import Placed, Scanned
from pianoprint.names import name_key, split_ending

_LINK = re.compile(r"[0-9]{1,9}")
_UNCHECKED_SUBFIELDS = re.compile("a[cd]?j?e41?")


@dataclass(frozen=True)
class Earlier:
    """An 883 of ours, on a recording of this batch."""

    rows: list[Credit]
    fields: list[Placed]  # the 883, and the field that it speaks of if that is still as we wrote it
    own: bool  # whether this batch wrote it
    edited: bool  # by a cataloguer, whose field it then is
    upheld: bool  # whether a row still gives that name
    gives_way: bool

    @property
    def is_note(self) -> bool:
        return any(field.tag == "500" for field in self.fields)


def earlier_fields(
    record: Scanned, by_file: Mapping[str, list[Credit]], placed: Sequence[Credit]
) -> list[Earlier]:
    """`by_file` has every row under its mark's file, and `placed` the rows that belong to this record.

    A batch takes back its own fields wherever they are. Another batch's suggestion gives way to a row that
    is placed here, and another batch's decision only to a decision.
    """
    found = []
    numbers = {row.item.number for row in placed}
    for provenance in record.fields:
        read = read_mark("".join(provenance.values("a"))) if provenance.tag == "883" else None
        if read is None:
            continue
        mark, note = read
        rows = [row for row in by_file.get(mark.file, ()) if not mark.check or mark.span == mark_of(row).span]
        here = [row for row in rows if row.item.number in numbers]
        authors = [row for row in rows if _wrote(row, mark, note)]
        if not here and not authors:
            continue
        links = links_of(provenance)
        tied = [field for field in record.fields if field.tag != "883" and links_of(field) & links]
        # Some systems drop every $8.
        unlinked = record.fields if mark.check and not links else []
        written = (field for field in tied or unlinked if _as_written(field, provenance, mark, note, authors))
        ours = list(written)[:1]
        edited = not ours and any(field.tag in ("100", "110", "700", "710") for field in tied)
        replaced = provenance.indicator == "0" or any(row.item.decision for row in here)
        gives_way = not edited and (bool(authors) or replaced)
        names = {name_key(split_ending(named.name)[0]) for row in here for named in row.performers}
        upheld = any(name_key(name.rstrip(", ")) in names for field in tied for name in field.values("a"))
        found.append(Earlier(here or authors, [provenance, *ours], bool(authors), edited, upheld, gives_way))
    return found


def _wrote(row: Credit, mark: Mark, note: str) -> bool:
    if mark.check:
        return mark.batch == row.batch
    # 0.2.0 did not name the batch, but it did say which model answered and on what day.
    answer, when = row.item.attribution, row.item.attributed
    if answer is None or when is None:
        return True
    return f"({software(answer)}) on {utc(when):%Y-%m-%d}: confidence {answer.confidence}, " in note


def _as_written(field: Placed, provenance: Placed, mark: Mark, note: str, authors: list[Credit]) -> bool:
    if mark.check:
        return field.tag in ("500", "700", "710") and check_of(field.subfields) == mark.check
    # 0.2.0 wrote no check, so its fields are known by their form, and the model's names by the answer.
    if field.tag == "500":
        return field.values("a") == [note]
    codes = "".join(code for code, _ in field.subfields if code not in "89")
    qualifier = [QUALIFIER] if provenance.indicator == "0" else []
    if field.tag != "700" or not _UNCHECKED_SUBFIELDS.fullmatch(codes):
        return False
    if field.values("j", "e", "4") != [*qualifier, "performer", "prf"]:
        return False
    suggested = {name_key(a.performer or "") for row in authors if (a := row.item.attribution)}
    name = name_key(", ".join(field.values("a", "c", "d")))
    return provenance.indicator == "2" or not suggested or name in suggested


def links_of(field: Placed) -> set[int]:
    return {int(match[0]) for link in field.values("8") if (match := _LINK.match(link))}


def heading_key(field: Placed) -> str:
    """A heading's $c may be "Jr.", which is part of the name, or "(Pianist)", which is not."""
    generation = [
        word for word in field.values("c") if word.strip("., ").lower() in ("jr", "sr", "ii", "iii")
    ]
    return name_key(", ".join(part.rstrip(", ") for part in field.values("a") + generation))
