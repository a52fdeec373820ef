"""The files in the paths that a user names, alike for a file, a folder and a zip."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PurePath
from typing import IO
from zipfile import ZipInfo

from pianoprint.errors import InputError
from pianoprint.io.sizes import Kind, check_size, most_bytes
from pianoprint.io.zips import member_name, member_parts, open_member, open_zip
from pianoprint.limits import Limits

Wanted = Callable[[str], bool]  # is given a file's name, without its folders
Check = Callable[[Path], object]  # raises an InputError to refuse

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
AUDIO_SUFFIXES = (
    *(".wav", ".wave", ".bwf", ".rf64", ".w64", ".flac", ".aif", ".aiff", ".aifc", ".caf", ".wv"),
    *(".mp3", ".mp2", ".m4a", ".aac", ".ogg", ".oga", ".opus", ".wma"),
    *(".mp4", ".m4v", ".mov", ".mkv", ".mka", ".webm", ".avi"),
    *(".mpg", ".mpeg", ".vob", ".ts", ".mts", ".m2ts", ".mxf"),
)
RECORDING_NAMES = "Their names must end in .mid, .wav, .flac, .mp3 or another suffix of MIDI or audio."
MOST_NAMED = 10  # files in one message
_LITTER = frozenset({"__macosx", "$recycle.bin", "system volume information", "@eadir", "lost+found"})


@dataclass(frozen=True, slots=True)
class Source:
    """Where one file is, and the span of it to use. `error` is set if it is already known to be bad."""

    path: Path
    member: ZipInfo | None = None
    start: float | None = None
    end: float | None = None
    error: InputError | None = None

    @property
    def name(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}/{member_name(self.member)}"

    def name_in(self, root: Path) -> str:
        """Its path from the top of the folder or zip in which it was found."""
        return member_name(self.member) if self.member else self.path.relative_to(root).as_posix()

    @contextmanager
    def open(self, opened: IO[bytes] | None = None) -> Iterator[IO[bytes]]:
        """A binary stream, seekable unless the file is a pipe. `opened` is `path`, if that is open already.

        Going back in a compressed member unpacks it again from its start.
        """
        if self.error:
            raise self.error
        with (
            nullcontext(opened) if opened else self.path.open("rb") as file,
            open_member(file, self.member) if self.member else nullcontext(file) as stream,
        ):
            yield stream

    def read(
        self, limits: Limits, kind: Kind = "midi", *, what: str = "this file", opened: IO[bytes] | None = None
    ) -> bytes:
        """All its bytes, refused unread if there are too many."""
        with self.open(opened) as file:
            size = self.member.file_size if self.member else os.fstat(file.fileno()).st_size
            check_size(size, limits, kind, what=what)
            # A pipe has no size.
            data = file.read(size if size or self.member else most_bytes(limits, kind) + 1)
        check_size(len(data), limits, kind, what=what)
        return data


def is_litter(name: str) -> bool:
    """Whether an operating system or a tool left this file or folder: `._take.mid`, `.git`, `__MACOSX`.

    A title that begins with an ellipsis is music.
    """
    return name.casefold() in _LITTER or (name.startswith(".") and not name.startswith("..") and name != ".")


def is_midi(name: str) -> bool:
    return name.lower().endswith(MIDI_SUFFIXES)


def is_audio_name(name: str) -> bool:
    return name.lower().endswith(AUDIO_SUFFIXES)


def is_recording(name: str) -> bool:
    return is_midi(name) or is_audio_name(name)


def is_table(name: str) -> bool:
    return name.lower().endswith((".csv", ".tsv"))


def is_folder_or_zip(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def find_recordings(
    paths: Iterable[str | os.PathLike[str]], *, limits: Limits
) -> tuple[list[Source], list[Source]]:
    """The paths in the order given, with each folder and zip replaced by its MIDI and audio files.

    Second come the other files that those hold, which the user must be told of.
    """
    recordings, others = [], []
    for path in map(Path, paths):
        found = sources_at(path, bool, limits=limits)
        found, skipped = sort_out(found) if is_folder_or_zip(path) else (found, [])
        none = InputError(f"this holds no MIDI or audio files. {RECORDING_NAMES}", "no-midi")
        recordings += found or [Source(path, error=none)]
        others += skipped
    return recordings, others


def sort_out(sources: Iterable[Source], wanted: Wanted = is_recording) -> tuple[list[Source], list[Source]]:
    """The wanted files, with whatever could not be listed, and then all the others."""
    taken: list[Source] = []
    others: list[Source] = []
    for source in sources:
        (taken if source.error or wanted(PurePath(source.name).name) else others).append(source)
    return taken, others


def skipped_note(names: Sequence[str], why: str = "no MIDI or audio suffix") -> list[str]:
    """A sentence on files that were passed over, or none if there are none.

    >>> skipped_note(["notes.txt", "cover.jpg"])
    ['Skipped 2 files (no MIDI or audio suffix): "notes.txt", "cover.jpg".']
    """
    if not names:
        return []
    some = ", ".join(f'"{name}"' for name in names[:MOST_NAMED])
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return [f"Skipped {len(names):,} file{'s' * (len(names) > 1)} ({why}): {some}{more}."]


def sources_at(path: Path, wanted: Wanted, *, limits: Limits) -> list[Source]:
    """Like `walk`, but a file that is named outright is taken whatever its suffix, and nothing is raised."""
    try:
        return walk(path, wanted, limits=limits) if is_folder_or_zip(path) else [Source(path)]
    except (InputError, OSError) as error:
        return [Source(path, error=as_input_error(error))]


def walk(
    root: Path,
    wanted: Wanted,
    *,
    limits: Limits,
    confined: bool = False,
    check_folder: Check = lambda folder: None,
) -> list[Source]:
    """The wanted files of a folder or zip, at any depth, in order of name and without litter.

    Links are followed, and a folder that cannot be listed is a source with an error. A zip that cannot be
    opened raises, and so with `confined` does one that holds a path which leads out of it. A folder whose
    real path `check_folder` refuses is not listed, and has that error.
    """
    if root.is_dir():
        return list(_files_under(root, wanted, frozenset(), check_folder))
    with open_zip(root, limits=limits) as archive:
        members = archive.infolist()
    if confined:
        for member in members:
            member_parts(member)
    return [Source(root, member) for member in wanted_members(members, wanted)]


def wanted_members(members: Iterable[ZipInfo], wanted: Wanted) -> list[ZipInfo]:
    files = [(PurePath(name).parts, m) for m in members if not (name := member_name(m)).endswith("/")]
    return [
        member
        for parts, member in sorted(files, key=lambda pair: pair[0])
        if parts and wanted(parts[-1]) and not any(map(is_litter, parts))
    ]


def _files_under(folder: Path, wanted: Wanted, above: frozenset[Path], check: Check) -> Iterator[Source]:
    real = folder.resolve()
    if real in above:
        return
    try:
        check(real)
        with os.scandir(folder) as listing:
            children = sorted((c.name, c.is_dir()) for c in listing if not is_litter(c.name))
    except (InputError, OSError) as error:
        yield Source(folder, error=as_input_error(error))
        return
    for name, is_folder in children:
        if is_folder:
            yield from _files_under(folder / name, wanted, above | {real}, check)
        elif wanted(name):
            yield Source(folder / name)


def read_sources(
    sources: Iterable[Source], *, limits: Limits, kind: Kind = "midi"
) -> Iterator[tuple[Source, bytes | InputError]]:
    """Each source with its bytes, or with why they cannot be had.

    A zip stays open from one of its files to the next, so deleting it meanwhile loses none of them.
    """
    for path, group in groupby(sources, key=lambda source: source.path):
        with ExitStack() as stack:
            opened = None
            for source in group:
                data: bytes | InputError
                try:
                    if source.member and not opened:
                        opened = stack.enter_context(path.open("rb"))
                    data = source.error or source.read(limits, kind, opened=opened if source.member else None)
                except (InputError, OSError) as error:
                    data = as_input_error(error)
                yield source, data


def as_input_error(error: InputError | OSError) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, FileNotFoundError):
        return InputError("there is no such file or folder. Check the path.", "no-file")
    return InputError(f"this cannot be read ({error.strerror}). Check the path and its rights.", "unreadable")
