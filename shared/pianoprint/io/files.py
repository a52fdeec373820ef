"""The MIDI files in the paths that a user names: files, folders and zips."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import groupby
from pathlib import Path, PurePath
from zipfile import ZipFile, ZipInfo

from pianoprint.errors import InputError, LimitError
from pianoprint.io.zips import member_name, open_zip, read_member
from pianoprint.limits import Limits

MIDI_SUFFIXES = (".mid", ".midi", ".kar", ".rmi", ".smf")
_LITTER = frozenset({"__macosx", "$recycle.bin", "system volume information", "@eadir", "lost+found"})


@dataclass(frozen=True, slots=True)
class Source:
    """Where one recording is, and the span of it to hear. `error` is set if it is already known to be bad."""

    path: Path
    member: ZipInfo | None = None
    start: float | None = None
    end: float | None = None
    error: InputError | None = None

    @property
    def name(self) -> str:
        return str(self.path) if self.member is None else f"{self.path}/{member_name(self.member)}"


def is_litter(name: str) -> bool:
    """Whether an operating system or a tool left this file or folder: `._take.mid`, `.git`, `__MACOSX`.

    A title that begins with an ellipsis is music.
    """
    return name.casefold() in _LITTER or (name.startswith(".") and not name.startswith("..") and name != ".")


def is_midi(name: str) -> bool:
    return name.lower().endswith(MIDI_SUFFIXES)


def find_midi(paths: Iterable[str | os.PathLike[str]], *, limits: Limits) -> Iterator[Source]:
    """The paths in the order given, with each folder and zip replaced by its MIDI files in order of name.

    A file that is named outright is taken whatever its suffix.
    """
    for path in map(Path, paths):
        try:
            if path.is_dir():
                found = list(files_under(path, is_midi))
            elif path.suffix.lower() == ".zip":
                found = _midi_in_zip(path, limits)
            else:
                found = [Source(path)]
        except (InputError, OSError) as error:
            found = [Source(path, error=as_input_error(error))]
        none = f"this holds no MIDI files. Their names must end in {', '.join(MIDI_SUFFIXES)}."
        yield from found or [Source(path, error=InputError(none, "no-midi"))]


def files_under(
    folder: Path, wanted: Callable[[str], bool], _above: frozenset[Path] = frozenset()
) -> Iterator[Source]:
    """Every wanted file at any depth, and every folder that cannot be listed. Links are followed."""
    real = folder.resolve()
    if real in _above:
        return
    try:
        with os.scandir(folder) as listing:
            children = sorted((c.name, c.is_dir()) for c in listing if not is_litter(c.name))
    except OSError as error:
        yield Source(folder, error=as_input_error(error))
        return
    for name, is_folder in children:
        if is_folder:
            yield from files_under(folder / name, wanted, _above | {real})
        elif wanted(name):
            yield Source(folder / name)


def read_sources(sources: Iterable[Source], *, limits: Limits) -> Iterator[tuple[Source, bytes | InputError]]:
    """Each source with its bytes, or with why they cannot be had. A zip is opened once for all its files."""
    for path, group in groupby(sources, key=lambda source: source.path):
        with ExitStack() as stack:
            archive = None
            for source in group:
                data: bytes | InputError
                try:
                    if source.error:
                        data = source.error
                    elif source.member is None:
                        data = read_midi_bytes(path, limits=limits)
                    else:
                        check_size(source.member.file_size, limits)
                        archive = archive or stack.enter_context(open_zip(path, limits=limits))
                        data = read_member(archive, source.member)
                except (InputError, OSError) as error:
                    data = as_input_error(error)
                yield source, data


def read_midi_bytes(path: Path, *, limits: Limits) -> bytes:
    """A file's bytes, refused unread if there are too many."""
    with path.open("rb") as file:
        size = os.fstat(file.fileno()).st_size
        check_size(size, limits)
        data = file.read(size or limits.max_midi_bytes + 1)  # a pipe has no size
    check_size(len(data), limits)
    return data


def as_input_error(error: InputError | OSError) -> InputError:
    if isinstance(error, InputError):
        return error
    if isinstance(error, FileNotFoundError):
        return InputError("there is no such file or folder. Check the path.", "no-file")
    return InputError(f"this cannot be read ({error.strerror}). Check the path and its rights.", "unreadable")


def _midi_in_zip(path: Path, limits: Limits) -> list[Source]:
    with open_zip(path, limits=limits) as archive:
        return [Source(path, member) for member in members_of(archive, is_midi)]


def members_of(archive: ZipFile, wanted: Callable[[str], bool]) -> list[ZipInfo]:
    """The wanted files of a zip in order of name, without its litter."""
    named = [(PurePath(member_name(member)).parts, member) for member in archive.infolist()]
    return [
        member
        for parts, member in sorted(named, key=lambda pair: pair[0])
        if parts
        and wanted(parts[-1])
        and not member.filename.endswith("/")
        and not any(map(is_litter, parts))
    ]


def check_size(size: int, limits: Limits) -> None:
    if size > limits.max_midi_bytes:
        raise LimitError(
            f"this file is larger than the limit of {limits.max_midi_bytes:,} bytes. "
            "Split it, or raise PIANOPRINT_MAX_MIDI_BYTES.",
            "too-large",
        )
