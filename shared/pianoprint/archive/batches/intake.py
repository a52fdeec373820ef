"""From a zip or a folder to a batch's rows: its MIDI files, its catalogue, and which goes with which."""

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pianoprint.archive.batches.audit import plain_attention
from pianoprint.archive.batches.batch import NO_CATALOGUE, BatchRequest
from pianoprint.catalogue.item import Item
from pianoprint.catalogue.matching import match_files
from pianoprint.catalogue.sheet import Headings, Sheet, read_sheet
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.files import MIDI_SUFFIXES, files_under, is_midi, members_of, read_sources
from pianoprint.io.paths import find_files
from pianoprint.io.tables import check_table_size
from pianoprint.io.zips import Place, member_name, open_zip, place_of, read_member
from pianoprint.library.collection import row_header
from pianoprint.limits import Limits

MOST_TABLES = 50  # CSVs that are looked into, the topmost first
SAMPLE = 4 * 2**20  # bytes of a CSV that cannot be read, in which the files' names are looked for

Tables = Mapping[str, Callable[[], bytes]]


@dataclass(frozen=True)
class Intake:
    items: list[Item]
    files: Mapping[str, ZipInfo | InputError]
    header: list[str] = field(default_factory=list)
    catalogue: str | None = None

    def place(self, item: Item) -> Place | None:
        member = self.files.get(item.file or "")
        return place_of(member) if isinstance(member, ZipInfo) else None


def take_in(
    source: Path | IO[bytes], target: Path, asked: BatchRequest, catalogue: Path | None, limits: Limits
) -> Intake:
    """Copy the music to the zip `target`. `catalogue` is a CSV from elsewhere, to use in place of its own."""
    own = {_printable(catalogue.name): partial(_read_file, catalogue)} if catalogue else None
    if isinstance(source, Path) and source.is_dir():
        tables = {_name(s.path, source): partial(_read_file, s.path) for s in files_under(source, _is_table)}
        return _match(_pack(source, target, limits), own or tables, asked, named=bool(own))
    if isinstance(source, Path):
        with source.open("rb") as file:
            disk.write_synced(target, file)
    else:
        disk.write_synced(target, source)
    with open_zip(target, limits=limits) as archive:
        files: dict[str, ZipInfo | InputError] = {}
        for member in members_of(archive, is_midi):
            files[_unused(member_name(member), files)] = member
        zipped = {member_name(m): partial(_read_member, archive, m) for m in members_of(archive, _is_table)}
        return _match(files, own or zipped, asked, named=bool(own))


def _pack(folder: Path, target: Path, limits: Limits) -> dict[str, ZipInfo | InputError]:
    files: dict[str, ZipInfo | InputError] = {}
    with target.open("wb") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for source, data in read_sources(files_under(folder, is_midi), limits=limits):
                name = _unused(_name(source.path, folder), files)
                if isinstance(data, InputError):
                    files[name] = InputError(str(data), data.cause)
                else:
                    archive.writestr(name, data)
                    files[name] = archive.getinfo(name)
        os.fsync(file.fileno())
    return files


def _match(
    files: Mapping[str, ZipInfo | InputError], tables: Tables, asked: BatchRequest, *, named: bool
) -> Intake:
    if not files:
        endings = ", ".join(MIDI_SUFFIXES)
        raise InputError(f"This holds no MIDI files. Their names must end in {endings}.", "no-midi")
    headings = Headings(
        file=asked.file_column or None,
        identifier=asked.id_column or None,
        performer=asked.performer_column or None,
        shortlist=asked.shortlist_column or None,
        start=asked.start_column or None,
        end=asked.end_column or None,
        uri=asked.uri_column or None,
    )
    if asked.catalogue and not named:
        tables, named = _chosen(tables, asked.catalogue), True
    found = _find_catalogue(files, tables, headings, named=named)
    if found is None and headings != Headings():
        message = "Columns are named, but there is no catalogue. Add it as a .csv file, or name no columns."
        raise InputError(message, "no-catalogue")
    found = found or Intake(match_files(None, list(files)), files)
    for item in found.items:
        if item.status == "waiting" and isinstance(fault := files[item.file or ""], InputError):
            item.status, item.error = "failed", str(fault)
        item.attention = plain_attention(item)
    return found


def _chosen(tables: Tables, name: str) -> Tables:
    if name.casefold() == NO_CATALOGUE:
        return {}
    ending = "/" + name.replace("\\", "/").casefold()
    found = {path: read for path, read in tables.items() if f"/{path.casefold()}".endswith(ending)}
    if not found:
        there = ", ".join(list(tables)[:10]) or "none"
        raise InputError(f'There is no catalogue "{name[:200]}". The CSV files are: {there}.', "no-catalogue")
    return {name: found[name]} if name in found else found


def _find_catalogue(
    files: Mapping[str, ZipInfo | InputError], tables: Tables, headings: Headings, *, named: bool
) -> Intake | None:
    """The CSV that lists the most files and then, of equals, says the most about them.

    One that cannot be read is passed over only if it is about other things than these files.
    """
    best: tuple[str, Sheet | None] | None = None
    merit, rival, fault, mentioned = (-1, 0, 0), None, None, 0.0
    for name in sorted(tables, key=lambda name: name.count("/"))[:MOST_TABLES]:
        data = sheet = None
        best = best and (best[0], None)  # one sheet is in memory at a time
        try:
            sheet = read_sheet(data := tables[name](), source=name, headings=headings)
        except InputError as error:
            insisted = named or headings != Headings() or data is None or error.cause != "no-header"
            if (mentions := _mentions(data or b"", files) + 0.5 * insisted) > mentioned:
                fault, mentioned = type(error)(str(error), error.cause), mentions  # without its frames
            continue
        if not named and sheet.header[:3] == row_header(0)[:3]:
            continue  # saved attributions: their performers are a model's guesses
        found = find_files([row.file for row in sheet.rows], list(files))
        listed = len({each.file for each in found.values() if each.file})
        if (own := (listed, _detail(sheet), -name.count("/"))) > merit:
            best, merit, rival = (name, sheet), own, None
        elif own == merit:
            rival = name
    if fault and mentioned > max(merit[0], 0):
        advice = (
            "" if named else f' If it is not the catalogue, name that, or "{NO_CATALOGUE}", as the catalogue.'
        )
        raise type(fault)(f"{fault}{advice}", fault.cause)
    if best and rival and merit[0]:
        message = f'"{best[0]}" and "{rival}" both list these files. Name one as the catalogue.'
        raise InputError(message, "two-catalogues")
    if best is None:
        return None
    name, sheet = best
    sheet = sheet or read_sheet(tables[name](), source=name, headings=headings)
    return Intake(match_files(sheet, list(files)), files, list(sheet.header), name)


def _detail(sheet: Sheet) -> int:
    fields = ("performer", "identifier", "shortlist", "start", "end")
    return sum(any(getattr(row, name) for row in sheet.rows) for name in fields)


def _mentions(data: bytes, files: Mapping[str, object]) -> int:
    """How many of the files a CSV seems to name, whatever its separator and header."""
    text = data[:SAMPLE].replace(b"\0", b"").decode(errors="replace").casefold()
    words = {word.strip() for word in re.split(r'[,;\t|"\r\n/\\]', text)}
    names = (PurePosixPath(name.casefold()) for name in files)
    return sum(name.name in words or (name.stem in words and not name.stem.isdigit()) for name in names)


def _is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def _read_file(path: Path) -> bytes:
    check_table_size(path.stat().st_size, path.name)
    return path.read_bytes()


def _read_member(archive: ZipFile, member: ZipInfo) -> bytes:
    check_table_size(member.file_size, name := member_name(member))
    try:
        return read_member(archive, member)
    except InputError as error:
        raise InputError(f"{name}: {error}", error.cause) from None


def _name(path: Path, folder: Path) -> str:
    return _printable(path.relative_to(folder).as_posix())


def _printable(name: str) -> str:
    """The bytes of a name that is not UTF-8 are spelled out, so that two such names stay apart."""
    return os.fsencode(name).decode(errors="backslashreplace").replace("\\x", "%")


def _unused(name: str, taken: Mapping[str, object]) -> str:
    """A zip can hold two files under one name. Neither may be lost."""
    return f"{name} ({len(taken) + 1})" if name in taken else name
