"""The files of a corpus, alike in a folder and in a zip. A zip is read in place, and never unpacked."""

import os
import unicodedata
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from zipfile import ZipFile

from pianoprint.corpus.entry import Entry
from pianoprint.errors import InputError, LimitError
from pianoprint.files import Source, files_under, is_litter, is_midi
from pianoprint.limits import Limits
from pianoprint.zips import member_parts, open_zip, read_member

LARGEST_TABLE = 64 * 2**20  # bytes: over 600 for each of 100,000 recordings


class Tree(ABC):
    """`files` are the MIDI files and those that may hold labels, in order of name."""

    zipped = False

    def __init__(self, root: Path) -> None:
        self.root = root
        self.faults: list[tuple[Path, InputError]] = []

    @cached_property
    def files(self) -> list[Path]:
        return self._list()

    @cached_property
    def midi(self) -> list[Path]:
        return [file for file in self.files if is_midi(file.name)]

    def find(self, folder: Path, typed: str) -> Path:
        """The file that a table in `folder` means, or else the path as typed."""
        return self.existing(wanted := folder / typed.replace("\\", "/")) or wanted

    def where(self, path: Path) -> str:
        return str(path)

    def locate(self, entry: Entry) -> Entry:
        return entry

    @abstractmethod
    def existing(self, path: Path) -> Path | None:
        """A file as it is really spelled: it may be in another letter case, with accents composed or not."""

    @abstractmethod
    def read(self, path: Path) -> bytes: ...

    @abstractmethod
    def _list(self) -> list[Path]: ...


@contextmanager
def open_tree(path: Path, limits: Limits) -> Iterator[Tree]:
    """The tree of a folder or a zip, or that of the folder in which any other file lies."""
    if path.is_dir():
        yield _Folder(path)
    elif path.suffix.lower() == ".zip":
        with open_zip(path, limits=limits) as archive:
            yield _Zip(path, archive)
    else:
        yield _Folder(path.parent)


class _Folder(Tree):
    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def read(self, path: Path) -> bytes:
        _check_size(path.stat().st_size, self.where(path))
        return path.read_bytes()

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

    def _list(self) -> list[Path]:
        found = list(files_under(self.root, _is_wanted))
        self.faults += [(source.path, source.error) for source in found if source.error]
        return [source.path for source in found if not source.error]


class _Zip(Tree):
    """Knows nothing but the zip's members, so a table inside cannot reach a file on the disk."""

    zipped = True

    def __init__(self, root: Path, archive: ZipFile) -> None:
        super().__init__(root)
        self._archive = archive
        named = ((member_parts(member), member) for member in archive.infolist())
        self._members = {
            root.joinpath(*parts): member
            for parts, member in named
            if parts and not member.filename.endswith(("/", "\\")) and not any(map(is_litter, parts))
        }
        self._spellings: dict[str, list[Path]] = {}
        for path in self._members:
            self._spellings.setdefault(_key(os.path.normpath(path)), []).append(path)

    def read(self, path: Path) -> bytes:
        _check_size(self._members[path].file_size, self.where(path))
        return read_member(self._archive, self._members[path])

    def existing(self, path: Path) -> Path | None:
        if path in self._members:
            return path
        found = self._spellings.get(_key(os.path.normpath(path)), [])
        return found[0] if len(found) == 1 else None

    def find(self, folder: Path, typed: str) -> Path:
        # The table may give paths as they were on its maker's disk, so the longest ending that fits counts.
        parts = [part for part in typed.replace("\\", "/").split("/") if part] or [""]
        absolute = typed.startswith(("/", "\\")) or typed[1:2] == ":"
        for first in range(max(0, len(parts) - 32), len(parts)) if absolute else (0,):
            for base in (folder, self.root):
                if found := self.existing(base.joinpath(*parts[first:])):
                    return found
        return folder.joinpath(*parts)

    def where(self, path: Path) -> str:
        return "The zip" if path == self.root else path.relative_to(self.root).as_posix()

    def locate(self, entry: Entry) -> Entry:
        missing = InputError("there is no such file in the zip. Add it, or correct the path.", "no-file")
        sources = (
            Source(self.root, self._members[path]) if path in self._members else Source(path, error=missing)
            for path in (entry.path, *entry.versions)
        )
        return replace(entry, zipped=tuple(sources))

    def _list(self) -> list[Path]:
        return sorted(path for path in self._members if _is_wanted(path.name))


def _is_wanted(name: str) -> bool:
    return is_midi(name) or name.lower().endswith((".csv", ".tsv", "metadata.json"))


def _key(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _check_size(size: int, where: str) -> None:
    if size > LARGEST_TABLE:
        raise LimitError(f"{where}: labels may take up to {LARGEST_TABLE:,} bytes. Shorten it.", "too-large")
