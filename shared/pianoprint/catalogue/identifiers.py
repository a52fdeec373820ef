"""Performers' URIs: those that a model carries, overlaid by the archive's own."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError

from pianoprint.catalogue.item import Listed
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.tables import read_table
from pianoprint.names import name_key

if TYPE_CHECKING:
    from pianoprint.models.folder import ModelFolder

FILE = "performer-ids.json"
LARGEST_TABLE = 8 * 2**20  # bytes: some 100,000 names
COLUMNS = {
    "performer": ["performer", "name", "pianist", "artist", "performer name", "artist name"],
    "uri": [
        *("uri", "url", "performer uri", "artist uri", "musicbrainz", "musicbrainz id", "mbid"),
        *("musicbrainz artist id", "mb_artist_id", "performer id", "identifier", "id"),
    ],
}
_MUSICBRAINZ_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_URI = re.compile(r"(?:https?://|urn:|ark:|info:)[^\s\x00-\x1f]+", re.IGNORECASE)

# Records about a person: the Library of Congress's, GND, IdRef, BnF, FAST, ULAN, and an archive's own.
_AUTHORITY_RECORD = re.compile(
    r"/auth(?:orit[a-z]*)?/|info:lc/|d-nb\.info/gnd/|idref\.fr/\w+$|bnf\.fr/ark:[^#]*$|/fast/\d|getty\.edu/ulan/\d+$",
    re.IGNORECASE,
)


class PerformerId(BaseModel):
    performer: str
    uri: str


class PerformerIds(BaseModel):
    format_version: Literal[1] = 1
    performers: dict[str, str] = Field(description="The URI of each name.")


def as_uri(text: str) -> str | None:
    """A URI, from one or from a bare MusicBrainz id. None for anything else.

    >>> as_uri("8247A3F2-3A8E-4256-B322-6C57B03A4E36"), as_uri("see card")
    ('https://musicbrainz.org/artist/8247a3f2-3a8e-4256-b322-6c57b03a4e36', None)
    """
    text = text.strip()
    if _MUSICBRAINZ_ID.fullmatch(text):
        return f"https://musicbrainz.org/artist/{text.lower()}"
    return quote(text, safe="%/:?#[]@!$&'()*+,;=") if _URI.fullmatch(text) else None


def is_authority_record(uri: str) -> bool:
    """Whether the URI is that of a record, where MusicBrainz, Wikidata, VIAF and ISNI give the person's.

    >>> is_authority_record("http://id.loc.gov/authorities/names/n1"), is_authority_record("http://viaf.org/1")
    (True, False)
    """
    return _AUTHORITY_RECORD.search(uri) is not None


def read_uris(data: bytes, *, source: str) -> dict[str, str]:
    """Read a CSV of names and URIs. A name with an empty cell beside it is passed over."""
    table = read_table(data, source=source, columns=COLUMNS, required=list(COLUMNS))
    found: dict[str, tuple[str, str]] = {}
    for row in table.rows:
        name, cell = row.named["performer"], row.named["uri"]
        if not cell:
            continue
        uri = as_uri(cell)
        if uri is None:
            fault = f'"{cell:.100}" is not a URI or a MusicBrainz id. Write it in full, as https://…'
        elif not name:
            fault = f'"{cell:.100}" has no name beside it. Fill it in, or delete the row.'
        elif found.setdefault(name_key(name), (name, uri))[1] != uri:
            fault = f'"{name:.100}" has another URI further up. Keep one of the two.'
        else:
            continue
        raise InputError(f"{source}, line {row.line}: {fault}", "bad-table")
    return dict(found.values())


def stored_uris(home: Path) -> dict[str, str]:
    try:
        return PerformerIds.model_validate_json((home / FILE).read_bytes()).performers
    except FileNotFoundError:
        return {}
    except ValidationError:
        raise InputError(
            "The stored performer ids are damaged, or from a later release. "
            "Upgrade pianoprint, or store them again with `pianoprint models ids FILE`.",
            "damaged-ids",
        ) from None


def store_uris(home: Path, uris: dict[str, str]) -> None:
    """Replace the archive's table."""
    with disk.saving("the table of performer ids"):
        disk.write_record(home / FILE, PerformerIds(performers=uris))


def performer_uris(model: ModelFolder, home: Path) -> Mapping[str, str]:
    carried = {person.name: person.uri for person in model.manifest.performers if person.uri}
    return overlaid(carried, stored_uris(home))


def listed_uris(rows: Iterable[Listed]) -> dict[str, str]:
    """The URIs that a catalogue gives its performers. They hold for its other rows too."""
    return {row.performer: row.uri for row in rows if row.performer and row.uri}


def overlaid(under: Mapping[str, str], over: Mapping[str, str]) -> dict[str, str]:
    """Both tables. Where they have one person, however spelled, the URI is that of `over`."""
    wins = {name_key(name): uri for name, uri in over.items()}
    return {name: wins.get(name_key(name), uri) for name, uri in under.items()} | dict(over)
