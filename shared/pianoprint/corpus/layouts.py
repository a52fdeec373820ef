"""Reading a corpus in any layout."""

import os
import unicodedata
from collections import Counter, defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

from pianoprint.corpus.entry import Entry
from pianoprint.corpus.folders import read_folders
from pianoprint.corpus.listing import is_our_output, read_listing
from pianoprint.corpus.pijama import pair_transcriptions, read_pijama
from pianoprint.corpus.tracks import read_tracks
from pianoprint.corpus.trees import Tree, tree_at
from pianoprint.errors import InputError, NotFoundError
from pianoprint.io.files import is_table
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.names import name_key


@dataclass(frozen=True)
class Survey:
    entries: list[Entry]
    layout: str  # in words, so that a user can see how her corpus was understood
    faults: list[tuple[Path, InputError]]  # files that could not be given a label
    unlisted: int  # MIDI files that the layout does not mention
    root: Path


def read_corpus(path: str | os.PathLike[str], *, limits: Limits = DEFAULT_LIMITS) -> list[Entry]:
    """The recordings of a corpus, in its own order, with one spelling for each performer.

    No MIDI file is opened, so one that is missing or damaged is found by whoever reads it.
    """
    found = survey(Path(path), limits=limits)
    for file, error in found.faults:
        raise InputError(f"{file}: {error}", error.cause)
    return found.entries


def survey(path: Path, *, limits: Limits) -> Survey:
    """Like `read_corpus`, but a file that has no label fails alone."""
    if not path.exists():
        raise NotFoundError(f"{path}: there is no such file or folder. Check the path.", "no-corpus")
    tree = tree_at(path, limits)
    entries, layout = _read(tree, path)
    if not entries and tree.faults:
        file, error = tree.faults[0]
        raise InputError(f"{tree.where(file)}: {error}", error.cause)
    if not entries:
        raise InputError(
            f"{tree.where(path)}: found no recordings. A corpus is a folder of <performer>/ folders "
            "that hold MIDI files, a CSV of paths and performers, or a zip of either.",
            "empty-corpus",
        )
    entries = [tree.locate(entry) for entry in pair_transcriptions(tree, _merge_spellings(entries))]
    named = {file for e in entries for file in (e.path, *e.versions)} | {file for file, _ in tree.faults}
    unlisted = len(set(tree.midi) - named) if path == tree.root else 0
    return Survey(entries, layout, tree.faults, unlisted, tree.root)


def _read(tree: Tree, path: Path) -> tuple[list[Entry], str]:
    if path != tree.root:
        return _read_table(tree, path)
    return _read_table_inside(tree) or read_tracks(tree) or read_folders(tree)


def _read_table(tree: Tree, path: Path) -> tuple[list[Entry], str]:
    if (entries := read_pijama(tree, path)) is not None:
        return entries, f"PiJAMA, listed in {path.name}"
    return read_listing(tree, path), f"listed in {path.name}"


def _read_table_inside(tree: Tree) -> tuple[list[Entry], str] | None:
    """The topmost CSV of paths and performers. One that lies among only some of the music is a side note."""
    tables = [file for file in tree.files if is_table(file.name)]
    if not tables:
        return None
    beneath = Counter(folder for file in tree.midi for folder in file.parents)
    found: dict[Path, tuple[list[Entry], str]] = {}
    headless = None
    for table in sorted(tables, key=lambda table: len(table.parts)):
        # A second listing is a refusal, so no more are held in memory.
        if len(found) > 1 or (found and len(table.parts) > len(next(iter(found)).parts)):
            break
        if beneath[table.parent] not in (0, len(tree.midi)) or is_our_output(tree.read(table)):
            continue
        try:
            found[table] = _read_table(tree, table)
        except InputError as error:
            if error.cause not in {"no-header", "not-csv"}:
                raise
            headless = headless or error.with_traceback(None)
    if len(found) > 1:
        names = " and ".join(f'"{tree.where(table)}"' for table in found)
        raise InputError(f"{names} each list recordings. Keep one, or join them into one.", "bad-corpus")
    # With all the music in one folder, the table was meant to give the labels.
    if not found and headless and len({file.parent for file in tree.midi}) == 1 and not read_tracks(tree):
        raise headless
    return next(iter(found.values()), None)


def _merge_spellings(entries: list[Entry]) -> list[Entry]:
    counts = Counter(entry.performer for entry in entries)
    groups = defaultdict(list)
    for spelling in counts:
        groups[name_key(spelling)].append(spelling)
    chosen: dict[str, str] = {}
    for spellings in groups.values():
        # Spoken order, capitals and accents first: they can be dropped later but not put back.
        best = max(
            spellings,
            key=lambda s: ("," not in s, not (s.islower() or s.isupper()), not s.isascii(), counts[s]),
        )
        chosen |= dict.fromkeys(
            spellings, unicodedata.normalize("NFC", " ".join(best.split())).encode(errors="replace").decode()
        )
    return [replace(entry, performer=chosen[entry.performer]) for entry in entries]
