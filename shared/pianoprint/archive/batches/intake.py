"""From a zip or a folder to a batch's rows: its MIDI files, its catalogue, and which goes with which."""

import os
import re
from collections.abc import Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from pianoprint.archive.batches.audit import plain_attention
from pianoprint.archive.batches.batch import NO_CATALOGUE, BatchRequest
from pianoprint.attribution.result import row_header
from pianoprint.catalogue.item import Item
from pianoprint.catalogue.matching import match_files
from pianoprint.catalogue.sheet import Headings, Sheet, read_sheet
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.files import MIDI_SUFFIXES, Source, is_midi, is_table, read_sources, walk
from pianoprint.io.paths import find_files
from pianoprint.io.zips import Place, place_of
from pianoprint.limits import DEFAULT_LIMITS, Limits

MOST_TABLES = 50  # CSVs that are looked into, the topmost first
SAMPLE = 4 * 2**20  # bytes of a CSV that cannot be read, in which the files' names are looked for

Tables = Mapping[str, Source]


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
    if isinstance(source, Path) and source.is_dir():
        root = source
    else:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            disk.write_synced(root := target, file)
    found = walk(root, lambda name: is_midi(name) or is_table(name), limits=limits)
    tables = {_name(s, root): s for s in found if is_table(s.name) and not s.error}
    music = [s for s in found if is_midi(s.name) or s.error]
    files: dict[str, ZipInfo | InputError] = {}
    if root == target:
        for each in music:
            assert each.member
            files[_unused(_name(each, root), files)] = each.member
    else:
        files = _pack(music, root, target, limits)
    if catalogue:
        tables = {_name(Source(catalogue), catalogue.parent): Source(catalogue)}
    return _match(files, tables, asked, named=bool(catalogue))


def _pack(music: list[Source], folder: Path, target: Path, limits: Limits) -> dict[str, ZipInfo | InputError]:
    files: dict[str, ZipInfo | InputError] = {}
    with target.open("wb") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for source, data in read_sources(music, limits=limits):
                name = _unused(_name(source, folder), files)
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
    found = {path: table for path, table in tables.items() if f"/{path.casefold()}".endswith(ending)}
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
            sheet = read_sheet(data := _read(tables[name], name), source=name, headings=headings)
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
    sheet = sheet or read_sheet(_read(tables[name], name), source=name, headings=headings)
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


def _read(table: Source, name: str) -> bytes:
    try:
        return table.read(DEFAULT_LIMITS, "table")
    except InputError as error:
        raise type(error)(f"{name}: {error}", error.cause) from None


def _name(source: Source, root: Path) -> str:
    """The bytes of a name that is not UTF-8 are spelled out, so that two such names differ."""
    name = source.name_in(root)
    return name if source.member else os.fsencode(name).decode(errors="backslashreplace").replace("\\x", "%")


def _unused(name: str, taken: Mapping[str, object]) -> str:
    """A zip can hold two files under one name. Neither may be lost."""
    return f"{name} ({len(taken) + 1})" if name in taken else name
