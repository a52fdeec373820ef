"""From a zip or a folder to a batch's rows: its recordings, its catalogue, and which goes with which."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile

from pianoprint.archive.batches.archive_roots import Roots, open_original, real_path
from pianoprint.archive.batches.audit import plain_attention
from pianoprint.archive.batches.batch import NO_CATALOGUE, BatchRequest, PassedOver
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.members import Member, audio_in_place, audio_number, uploaded_audio
from pianoprint.archive.batches.passed_over import passed_over
from pianoprint.attribution.result import row_header
from pianoprint.cancellation import stop_if_cancelled
from pianoprint.catalogue.item import Item
from pianoprint.catalogue.matching import match_files
from pianoprint.catalogue.sheet import Headings, Sheet, read_sheet
from pianoprint.errors import InputError
from pianoprint.io import disk
from pianoprint.io.files import (
    RECORDING_NAMES,
    Source,
    as_input_error,
    is_audio_name,
    is_table,
    read_sources,
    sort_out,
    walk,
)
from pianoprint.io.paths import find_files, transcribed_already
from pianoprint.io.sizes import Kind
from pianoprint.io.zips import place_of
from pianoprint.limits import DEFAULT_LIMITS, Limits

MOST_TABLES = 50  # CSVs that are looked into, the topmost first
SAMPLE = 4 * 2**20  # bytes of a CSV that cannot be read, in which the files' names are looked for

Tables = Mapping[str, Callable[[], bytes]]
Files = Mapping[str, Member | InputError]


@dataclass(frozen=True)
class Intake:
    items: list[Item]
    files: Files
    header: list[str] = field(default_factory=list)
    catalogue: str | None = None
    passed_over: list[PassedOver] = field(default_factory=list)

    def place(self, item: Item) -> Member | None:
        member = self.files.get(item.file or "")
        return None if isinstance(member, InputError) else member

    def waiting(self) -> list[tuple[int, Member]]:
        """The rows that have work to be done, by number."""
        found = ((item.number, self.place(item)) for item in self.items if item.status == "waiting")
        return [(number, member) for number, member in found if member]

    def has_audio(self) -> bool:
        return any(audio_number(member) for _, member in self.waiting())


def take_in(
    source: Path | IO[bytes],
    kept: BatchFolder,
    asked: BatchRequest,
    catalogue: Path | None,
    limits: Limits,
    roots: Roots = None,
) -> Intake:
    """Keep the MIDI files in a zip. A folder's audio stays where it is.

    `catalogue` is a CSV from elsewhere, to use in place of its own. Nothing outside `roots` is read.
    """
    if isinstance(source, Path) and (roots is not None or source.is_dir()):
        root = source
    else:
        with source.open("rb") if isinstance(source, Path) else nullcontext(source) as file:
            disk.write_synced(root := kept.upload, file)
    found = walk(root, bool, limits=limits, check_folder=lambda folder: real_path(folder, roots))
    music, rest = sort_out(found)
    sheets, others = sort_out(rest, is_table)
    recordings: dict[str, Source] = {}
    for each in music:
        recordings[_unused(_name(each, root), recordings)] = each
    twins = transcribed_already([name for name, each in recordings.items() if not each.error])
    recordings = {name: each for name, each in recordings.items() if name not in twins}
    if not recordings:
        raise InputError(f"This holds no MIDI or audio files. {RECORDING_NAMES}", "no-midi")
    as_it_came = root == kept.upload and not twins and not any(map(_is_audio, music))
    files: Files
    if as_it_came:
        files = {name: place_of(each.member) for name, each in recordings.items() if each.member}
    else:
        files = _keep(recordings, kept.zip, limits, roots)

    own = {_name(each, root): each for each in sheets}
    given = {_name(Source(catalogue), catalogue.parent): Source(catalogue)} if catalogue else own
    tables = {name: partial(_read_table, each, name, roots) for name, each in given.items()}
    intake = _match(files, tables, asked, named=bool(catalogue))
    used = given.get(intake.catalogue or "")
    unused = [name for name, each in own.items() if not (used and _same_file(each, used))]
    if as_it_came:
        kept.upload.rename(kept.zip)
    return replace(intake, passed_over=passed_over((_name(each, root) for each in others), twins, unused))


def _is_audio(source: Source) -> bool:
    return is_audio_name(source.name) and not source.error


def _same_file(one: Source, other: Source) -> bool:
    return one.member is other.member and os.path.realpath(one.path) == os.path.realpath(other.path)


def _keep(recordings: Mapping[str, Source], target: Path, limits: Limits, roots: Roots) -> Files:
    """Pack the MIDI files into the zip `target`, and note where the audio is."""
    midi = {name: source for name, source in recordings.items() if not _is_audio(source)}
    packed: dict[str, Member | InputError] = {}
    with target.open("wb") as file:
        with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
            for name, data in zip(midi, _contents(midi.values(), limits, "midi", roots), strict=True):
                if isinstance(data, InputError):
                    packed[name] = InputError(str(data), data.cause)
                else:
                    archive.writestr(entry := f"{len(packed)}.mid", data)
                    packed[name] = place_of(archive.getinfo(entry))
        os.fsync(file.fileno())
    return {
        name: packed[name] if name in packed else _audio(number, source, roots)
        for number, (name, source) in enumerate(recordings.items(), 1)
    }


def _audio(number: int, source: Source, roots: Roots) -> Member | InputError:
    if source.member:
        return uploaded_audio(number, place_of(source.member))
    try:
        return audio_in_place(number, real_path(source.path, roots))
    except InputError as error:
        return InputError(str(error), error.cause)


def _contents(
    sources: Iterable[Source], limits: Limits, kind: Kind, roots: Roots
) -> Iterator[bytes | InputError]:
    if roots is None:
        yield from (data for _, data in read_sources(sources, limits=limits, kind=kind))
        return
    for source in sources:
        stop_if_cancelled()
        data: bytes | InputError
        try:
            with open_original(real_path(source.path, roots)) if not source.error else nullcontext() as file:
                data = source.read(limits, kind, opened=file)
        except (InputError, OSError) as error:
            data = as_input_error(error)
        yield data


def _match(files: Files, tables: Tables, asked: BatchRequest, *, named: bool) -> Intake:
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


def _find_catalogue(files: Files, tables: Tables, headings: Headings, *, named: bool) -> Intake | None:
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


def _read_table(table: Source, name: str, roots: Roots) -> bytes:
    [data] = _contents([table], DEFAULT_LIMITS, "table", roots)
    if isinstance(data, InputError):
        raise type(data)(f"{name}: {data}", data.cause)
    return data


def _name(source: Source, root: Path) -> str:
    """The bytes of a name that is not UTF-8 are spelled out, so that two such names differ."""
    name = source.name_in(root)
    return name if source.member else os.fsencode(name).decode(errors="backslashreplace").replace("\\x", "%")


def _unused(name: str, taken: Mapping[str, object]) -> str:
    """A zip can hold two files under one name. Neither may be lost."""
    return f"{name} ({len(taken) + 1})" if name in taken else name
