"""MARC 21 bibliographic records, in MARCXML."""

from collections.abc import Iterable, Iterator
from xml.etree import ElementTree

from pymarc import Field, Indicators, Record, Subfield, record_to_xml_node

from pianoprint.catalogue.credit import Credit, Named, utc, xml_text
from pianoprint.catalogue.headings import non_filing
from pianoprint.catalogue.identifiers import is_authority_record
from pianoprint.catalogue.marc_provenance import check_of, mark_of

NAMESPACE = "http://www.loc.gov/MARC21/slim"
QUALIFIER = "attributed to"
# A new record of a musical sound recording, in Unicode, at the abbreviated level, without ISBD punctuation.
LEADER = "00000njm a22000003c 4500"


def write_marc(rows: Iterable[Credit]) -> Iterator[bytes]:
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<collection xmlns="{NAMESPACE}">\n'.encode()
    for row in rows:
        node = record_to_xml_node(_record(row))  # type: ignore[no-untyped-call]
        ElementTree.indent(node)
        yield ElementTree.tostring(node, encoding="unicode").encode() + b"\n"
    yield b"</collection>\n"


def credit_fields(row: Credit, named: Named | None, link: int) -> tuple[Field, Field]:
    """The 700 or 710, or a note where nobody is named, and the 883 that says where it comes from."""
    answer, decision = row.item.attribution, row.item.decision
    tie = ("8", f"{link}\\p")
    said = _name_field(named, tie, sure=bool(decision)) if named else _field("500", " ", tie, ("a", row.note))
    # Fully machine-generated, partly, or not at all.
    method = "0" if not decision else "1" if decision.action in ("accepted", "rejected") and answer else "2"
    when = decision.time if decision else row.item.attributed
    provenance = _field(
        "883",
        method,
        tie,
        ("a", f"{mark_of(row)._replace(check=check_of(said.subfields))}{row.note}"),
        ("c", f"{answer.certainty:.3f}" if answer and named and method != "2" else None),
        ("d", f"{utc(when):%Y%m%d}" if when else None),
    )
    return said, provenance


def _name_field(named: Named, tie: tuple[str, str], *, sure: bool) -> Field:
    heading, qualifier = named.heading, None if sure else QUALIFIER
    role = ("e", "performer"), ("4", "prf"), ("0" if is_authority_record(named.uri or "") else "1", named.uri)
    if heading.ensemble:  # 710 has no $j, and its $g is for anything else
        return _field("710", "2", tie, ("a", heading.name), ("g", qualifier), *role)
    name = ("a", heading.name), ("c", heading.generation), ("d", heading.dates), ("j", qualifier)
    return _field("700", "1" if heading.surname_first else "0", tie, *name, *role)


def _record(row: Credit) -> Record:
    entered = f"{utc(row.item.attributed):%y%m%d}" if row.item.attributed else " " * 6
    record = Record(leader=LEADER)
    fields = [
        Field("001", data=xml_text(row.identifier or f"pianoprint-{row.key.hex[:16]}")),
        Field("008", data=f"{entered}nuuuuuuuuxx {'|' * 17}zxx d"),
        _field("245", f"0{non_filing(row.title)}", ("a", row.title)),
        _field("500", " ", ("a", f"Performer as catalogued: {row.catalogued}")) if row.catalogued else None,
        _field("856", " ", ("f", row.file), ("q", row.media_type)) if row.file else None,
    ]
    for link, named in enumerate(row.performers or [None], 1):
        fields += credit_fields(row, named, link)
    record.fields = sorted((field for field in fields if field is not None), key=lambda field: field.tag)
    return record


def _field(tag: str, indicators: str, *subfields: tuple[str, str | None]) -> Field:
    filled = [Subfield(code, xml_text(text)) for code, text in subfields if text]
    return Field(tag, Indicators(*indicators.ljust(2)), filled)
