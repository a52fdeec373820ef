"""An archive's catalogue, read from the CSV that a spreadsheet or a cataloguing system saved."""

from dataclasses import asdict, dataclass

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.catalogue.identifiers import as_uri
from pianoprint.catalogue.item import Listed
from pianoprint.corpus import listing
from pianoprint.errors import InputError, LimitError
from pianoprint.io.tables import Table, heading_key, read_table
from pianoprint.names import names_in

OURS = "pianoprint_"  # begins the heading of each column that an export appends


def _dublin_core(term: str) -> list[str]:
    return [f"{prefix}{term}" for prefix in ("dcterms:", "dc:", "Dublin Core:", "")]


COLUMNS = {
    "file": [
        *("midi file", "midi filename", "midi path", "file", "filename", "path", "filepath", "files"),
        *("digitalObjectPath", "digitalObjectURI", "file_version_file_uri", "digital_object_link"),
        *("file uri", "file url", "media url", "o:source", "original filename", "audio file", "midi"),
    ],
    "identifier": [
        *_dublin_core("identifier"),
        *("id", "dc.identifier.other", "referenceCode", "component_id", "component unique identifier"),
        *("digital_object_id", "ref_id", "legacyId", "catalogue number", "catalog number", "catalogue no"),
        *("catalog no", "cat no", "call number", "shelfmark", "accession number", "accession no"),
        *("record id", "item id", "object id", "catalogue id", "catalog id", "reference", "ref", "o:id"),
    ],
    "performer": [
        *listing.COLUMNS["performer"],
        *("performers", "attribution", "present attribution", "current attribution", "attributed to"),
        *("pianists", "artists", "players", "musicians", "performer names"),
        *("pianist name", "name of performer", "name of pianist", "piano player"),
        *("soloist", "credited to", "credited performer", "catalogued performer", "who plays"),
        *("main artist", "lead performer", "personnel", "interpreter", "interpret", "interpreten"),
        *("interprète", "intérprete", "interprete", "pianiste", "pianista", "esecutore", "uitvoerende"),
        *("bibo:performer", "mo:performer", "dc.contributor.performer"),
        *_dublin_core("contributor"),
        *_dublin_core("creator"),
        *("eventActors", "creators", "people_agent_header_1", "Agent (1) header string"),
    ],
    "shortlist": ["shortlist", "candidates", "candidate", "possible performers", "possible pianists"],
    "start": [*listing.COLUMNS["start"], "time start", "time in"],
    "end": [*listing.COLUMNS["end"], "time end", "time out"],
    "uri": [
        *listing.COLUMNS["uri"],
        *("pianist uri", "performer url", "performer id", "musicbrainz", "musicbrainz id", "mbid"),
        *("musicbrainz artist id", "mb_artist_id", "authority uri", "agent uri"),
    ],
}
TITLES = [*_dublin_core("title"), *listing.COLUMNS["title"]]
MOST_NAMES = 500_000  # on all shortlists together
LONGEST_LABEL = 10_000  # characters


@dataclass(frozen=True)
class Headings:
    """The columns that the user names. The rest are found by their usual names."""

    file: str | None = None
    identifier: str | None = None
    performer: str | None = None
    shortlist: str | None = None
    start: str | None = None
    end: str | None = None
    uri: str | None = None


USUAL = Headings()


@dataclass(frozen=True)
class Sheet:
    header: list[str]
    rows: list[Listed]
    faults: dict[int, str]  # by `Listed.line`: why that row cannot be attributed


def read_sheet(data: bytes, *, source: str, headings: Headings = USUAL) -> Sheet:
    """Read a catalogue. Columns that an earlier export appended are left out.

    >>> row = read_sheet(b"ID;File;Pianist\\n007;a.mid;unknown\\n", source="tapes.csv").rows[0]
    >>> row.identifier, row.file, row.performer
    ('007', 'a.mid', None)
    """
    table = _read(data, source, {role: name for role, name in asdict(headings).items() if name})
    kept = [place for place, name in enumerate(table.header) if not name.strip().casefold().startswith(OURS)]
    rows, faults, names = [], {}, 0
    while table.rows:
        stop_if_cancelled()
        row = table.rows.pop()  # so that the table is not held twice
        cells = [row.cells[place] for place in kept]
        if not "".join(cells).strip():
            continue
        label, shortlist = row.named.get("performer", ""), row.named.get("shortlist", "")
        if max(len(label), len(shortlist)) > LONGEST_LABEL:
            faults[row.line] = f"{source}, line {row.line}: its names run past {LONGEST_LABEL:,} characters."
            faults[row.line] += " Shorten them."
            label = shortlist = ""
        listed = Listed(
            line=row.line,
            cells=cells,
            file=row.named["file"],
            identifier=row.named.get("identifier") or None,
            performer=label if names_in(label) else None,
            uri=as_uri(row.named.get("uri", "")),
            shortlist=names_in(shortlist),
        )
        if (names := names + len(listed.shortlist)) > MOST_NAMES:
            message = f"{source}: its shortlists hold more than {MOST_NAMES:,} names in all. Split it."
            raise LimitError(message, "too-large")
        try:
            listed.start, listed.end = listing.span_of(table, row)
        except InputError as error:
            faults[row.line] = str(error)
        rows.append(listed)
    return Sheet([table.header[place] for place in kept], rows[::-1], faults)


def _read(data: bytes, source: str, named: dict[str, str]) -> Table:
    # One column may be both the identifier and the file's name, but nothing else twice.
    taken = {heading_key(name) for role, name in named.items() if role not in ("file", "identifier")}
    columns = {role: [n for n in names if heading_key(n) not in taken] for role, names in COLUMNS.items()}
    if listing.is_our_output(data):
        del columns["performer"]
    columns |= {role: [name] for role, name in named.items()}
    try:
        table = read_table(data, source=source, columns=columns, required=["file"])
    except InputError as error:
        if error.cause != "no-header":
            raise
        wanted = f'"{named["file"]}"' if "file" in named else "of file names"
        advice = 'Head the column of file names "file", or say which it is with the file column option.'
        raise InputError(f"{source}: found no column {wanted}. {advice}", error.cause) from None
    for role, name in named.items():
        if role not in table.columns:
            present = ", ".join(f'"{heading}"' for heading in table.header[:40])
            message = f'{source}: found no column "{name}" for the {role}. Name one of {present}.'
            raise InputError(message, "no-column")
    # In ArchivesSpace, "begin" and "end" are dates.
    if "end" not in named and {"begin", "end", "datetype"} <= set(map(heading_key, table.header)):
        columns["end"].remove("end")
        del table
        return read_table(data, source=source, columns=columns, required=["file"])
    return table
