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
from pianoprint.corpus.report import label, twins_note
from pianoprint.corpus.tracks import read_tracks
from pianoprint.corpus.trees import Tree, tree_at, twins_among
from pianoprint.errors import InputError, NotFoundError
from pianoprint.io.files import is_audio_name, is_midi, is_recording, is_table, skipped_note
from pianoprint.limits import DEFAULT_LIMITS, Limits
from pianoprint.names import name_key


@dataclass(frozen=True)
class Survey:
    entries: list[Entry]
    layout: str  # in words, so that a user can see how her corpus was understood
    faults: list[tuple[Path, InputError]]  # files that could not be given a label
    notes: list[str]  # on the files that are passed over
    root: Path

    def checked(self) -> list[Entry]:
        """The entries, unless a file has no label."""
        for file, error in self.faults:
            raise InputError(f"{file}: {error}", error.cause)
        return self.entries


def read_corpus(path: str | os.PathLike[str], *, limits: Limits = DEFAULT_LIMITS) -> list[Entry]:
    """The recordings of a corpus, in its own order, with one spelling for each performer.

    No recording is opened, so one that is missing or damaged is found by whoever reads it.
    """
    return survey(Path(path), limits=limits).checked()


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
            "that hold MIDI or audio, a CSV of paths and performers, or a zip of either.",
            "empty-corpus",
        )
    twins = tree.twins if path == tree.root else _twins_beside(tree, entries)
    entries = pair_transcriptions(tree, _prefer_midi(_merge_spellings(entries), twins))
    notes = twins_note([label(audio, tree.root) for audio in twins])
    if path == tree.root:
        notes += _passed_over(tree, entries, layout)
    return Survey([tree.locate(entry) for entry in entries], layout, tree.faults, notes, tree.root)


def _twins_beside(tree: Tree, entries: list[Entry]) -> dict[Path, Path]:
    """For a table that is named outright, whose folder may be too large to list."""
    listed = [entry.path for entry in entries]
    audio = [path for path in listed if is_audio_name(path.name)]
    beside = (
        path.with_name(stem + suffix)
        for path in audio
        for stem in (path.stem, path.name)
        for suffix in (".mid", ".midi")
    )
    return twins_among([*listed, *filter(None, map(tree.existing, beside))])


def _prefer_midi(entries: list[Entry], twins: dict[Path, Path]) -> list[Entry]:
    """A pair listed under different labels becomes one file twice, which the search for copies reports."""

    def labels(entry: Entry) -> tuple[object, ...]:
        return twins.get(entry.path, entry.path), entry.performer, entry.split, entry.start, entry.end

    listed = {labels(entry) for entry in entries if entry.path not in twins} if twins else set()
    return [
        replace(entry, path=twins[entry.path]) if entry.path in twins else entry
        for entry in entries
        if entry.path not in twins or labels(entry) not in listed
    ]


def _passed_over(tree: Tree, entries: list[Entry], layout: str) -> list[str]:
    named = {file for e in entries for file in (e.path, *e.versions)} | {file for file, _ in tree.faults}
    unlisted = [label(file, tree.root) for file in tree.recordings if file not in named]
    others = [
        label(file, tree.root)
        for file in tree.files
        # The layout's words end in the name of the file that gave the labels.
        if not (is_recording(file.name) or file in named or layout.lower().endswith(f" {file.name.lower()}"))
    ]
    return [*skipped_note(unlisted, "no label"), *skipped_note(others)]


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
    beneath = Counter(folder for file in tree.recordings for folder in file.parents)
    midi = [file for file in tree.recordings if is_midi(file.name)]
    midi_beneath = Counter(folder for file in midi for folder in file.parents)
    found: dict[Path, tuple[list[Entry], str]] = {}
    headless = None
    for table in sorted(tables, key=lambda table: len(table.parts)):
        # A second listing is a refusal, so no more are held in memory.
        if len(found) > 1 or (found and len(table.parts) > len(next(iter(found)).parts)):
            break
        over_all_midi = 0 < midi_beneath[table.parent] == len(midi)
        side_note = beneath[table.parent] not in (0, len(tree.recordings)) and not over_all_midi
        if side_note or is_our_output(tree.read(table)):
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
    if (
        not found
        and headless
        and len({file.parent for file in tree.recordings}) == 1
        and not read_tracks(tree)
    ):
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
