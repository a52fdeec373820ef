"""PBCore 2.1: a collection with a description document for each recording."""

from collections.abc import Iterable, Iterator
from xml.etree import ElementTree
from xml.etree.ElementTree import Element
from xml.sax.saxutils import quoteattr

from pianoprint.catalogue.credit import Credit, xml_text

NAMESPACE = "http://www.pbcore.org/PBCore/PBCoreNamespace.html"
PERFORMER = "http://id.loc.gov/vocabulary/relators/prf"


def write_pbcore(rows: Iterable[Credit], *, title: str) -> Iterator[bytes]:
    named = f" collectionTitle={quoteattr(xml_text(title))}" if title else ""
    yield f'<?xml version="1.0" encoding="UTF-8"?>\n<pbcoreCollection xmlns="{NAMESPACE}"{named}>\n'.encode()
    for row in rows:
        document = _document(row)
        ElementTree.indent(document)
        yield ElementTree.tostring(document, encoding="unicode").encode() + b"\n"
    yield b"</pbcoreCollection>\n"


def _document(row: Credit) -> Element:
    document = Element("pbcoreDescriptionDocument")
    if row.identifier:
        _add(document, "pbcoreIdentifier", row.identifier, source="local")
    _add(document, "pbcoreIdentifier", row.key.urn, source="pianoprint")
    _add(document, "pbcoreTitle", row.title)
    _add(document, "pbcoreDescription", "Piano recording.")
    for named in row.performers:
        credit = _add(document, "pbcoreContributor")
        _add(credit, "contributor", str(named.heading), ref=named.uri, annotation=row.note)
        _add(credit, "contributorRole", "Performer", source="MARC relators", ref=PERFORMER)
    if row.file:
        copy = _add(document, "pbcoreInstantiation")
        _add(copy, "instantiationIdentifier", row.file, source="File name")
        _add(copy, "instantiationDigital", row.media_type)
        _add(copy, "instantiationLocation", row.file)
    if row.catalogued:
        _add(document, "pbcoreAnnotation", row.catalogued, annotationType="Performer as catalogued")
    _add(document, "pbcoreAnnotation", row.machine_note, annotationType="Machine attribution")
    if row.item.decision:
        _add(document, "pbcoreAnnotation", row.review_note, annotationType="Review")
    return document


def _add(parent: Element, tag: str, text: str = "", **attributes: str | None) -> Element:
    child = ElementTree.SubElement(
        parent, tag, {key: xml_text(said) for key, said in attributes.items() if said}
    )
    child.text = xml_text(text)
    return child
