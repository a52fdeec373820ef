"""The files of a corpus, alike in a folder and in a zip. A zip is read in place, and never unpacked."""

import os
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from pianoprint.corpus.entry import Entry
from pianoprint.errors import InputError
from pianoprint.io.files import Source, is_folder_or_zip, is_recording, walk
from pianoprint.io.paths import find_files, is_absolute, transcribed_already
from pianoprint.limits import Limits


class Tree(ABC):
    zipped = False

    def __init__(self, root: Path, limits: Limits) -> None:
        self.root, self._limits = root, limits
        self.faults: list[tuple[Path, InputError]] = []

    @property
    @abstractmethod
    def files(self) -> list[Path]:
        """Every file but litter, in order of name."""

    @cached_property
    def twins(self) -> dict[Path, Path]:
        """The audio files that have been transcribed already, each with its MIDI file."""
        return twins_among(self.files)

    @cached_property
    def recordings(self) -> list[Path]:
        """The MIDI files, and the audio that has none."""
        return [file for file in self.files if is_recording(file.name) and file not in self.twins]

    def find(self, folder: Path, names: Collection[str]) -> dict[str, Path]:
        """For each name in a table in `folder`, the file that it means, or else the path as typed."""
        wanted = {name: folder / name.replace("\\", "/") for name in names}
        return {name: self.existing(path) or path for name, path in wanted.items()}

    def where(self, path: Path) -> str:
        return str(path)

    def locate(self, entry: Entry) -> Entry:
        return entry

    @abstractmethod
    def existing(self, path: Path) -> Path | None:
        """A file as it is really spelled: it may be in another letter case, with accents composed or not."""

    def read(self, path: Path) -> bytes:
        """A file of labels."""
        return self._source(path).read(self._limits, "table", what=f"{self.where(path)}: this file")

    def _source(self, path: Path) -> Source:
        return Source(path)


def tree_at(path: Path, limits: Limits) -> Tree:
    """The tree of a folder or a zip, or that of the folder in which any other file lies."""
    root = path if is_folder_or_zip(path) else path.parent
    return _Folder(root, limits) if root.is_dir() else _Zip(root, limits)


class _Folder(Tree):
    def __init__(self, root: Path, limits: Limits) -> None:
        super().__init__(root, limits)
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def existing(self, path: Path) -> Path | None:
        if "\0" in str(path):
            return None
        if os.access(path, os.F_OK):
            return path
        folder = self.existing(path.parent) if path.name else None
        if folder is None:
            return None
        if folder not in self._listings:
            listing = self._listings[folder] = {}
            for child in folder.glob("*"):
                listing.setdefault(_key(child.name), []).append(child.name)
        names = self._listings[folder].get(_key(path.name), [])
        return folder / names[0] if len(names) == 1 else None

    @cached_property
    def files(self) -> list[Path]:
        found = walk(self.root, bool, limits=self._limits)
        self.faults += [(source.path, source.error) for source in found if source.error]
        return [source.path for source in found if not source.error]


class _Zip(Tree):
    """Knows nothing but the zip's members, so a table inside cannot reach a file on the disk."""

    zipped = True

    def __init__(self, root: Path, limits: Limits) -> None:
        super().__init__(root, limits)
        # A table may name a file of any suffix.
        self._members = {root / s.name_in(root): s for s in walk(root, bool, limits=limits, confined=True)}
        self._refusals: dict[Path, str] = {}
        self._spellings: dict[str, list[Path]] = {}
        for path in self._members:
            self._spellings.setdefault(_key(os.path.normpath(path)), []).append(path)

    @cached_property
    def files(self) -> list[Path]:
        return list(self._members)

    def existing(self, path: Path) -> Path | None:
        if path in self._members:
            return path
        found = self._spellings.get(_key(os.path.normpath(path)), [])
        return found[0] if len(found) == 1 else None

    def find(self, folder: Path, names: Collection[str]) -> dict[str, Path]:
        # The table may give paths as they were on its maker's disk.
        files = {self.where(path): path for path in self.recordings}
        foreign = find_files(filter(is_absolute, names), list(files))
        paths = {}
        for name in names:
            typed = name.replace("\\", "/").lstrip("/")
            if found := foreign.get(name):
                paths[name] = files[found.file] if found.file else folder / typed
                if found.why and paths[name] not in self._members:
                    self._refusals[paths[name]] = found.why
            else:
                paths[name] = (
                    self.existing(folder / typed) or self.existing(self.root / typed) or folder / typed
                )
        return paths

    def where(self, path: Path) -> str:
        return "The zip" if path == self.root else path.relative_to(self.root).as_posix()

    def locate(self, entry: Entry) -> Entry:
        return replace(entry, zipped=tuple(map(self._source, (entry.path, *entry.versions))))

    def _source(self, path: Path) -> Source:
        if path in self._members:
            return self._members[path]
        why = self._refusals.get(path, "there is no such file in the zip. Add it, or correct the path.")
        return Source(path, error=InputError(why, "no-file"))


def twins_among(files: Iterable[Path]) -> dict[Path, Path]:
    found = transcribed_already([file.as_posix() for file in files])
    return {Path(audio): Path(midi) for audio, midi in found.items()}


def _key(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()
