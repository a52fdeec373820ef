"""Finding the MIDI files in the paths that a user names: files, folders and zips."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePath

MIDI_SUFFIXES = frozenset({".mid", ".midi", ".kar", ".rmi", ".smf"})
_LITTER = frozenset({"__macosx", "$recycle.bin", "system volume information", "@eadir"})


def is_litter(name: str) -> bool:
    """Whether an operating system or a tool left this file or folder: `._take.mid`, `.git`, `__MACOSX`.

    A title that begins with an ellipsis is music.
    """
    return name.casefold() in _LITTER or (name.startswith(".") and not name.startswith("..") and name != ".")


def is_midi(path: PurePath) -> bool:
    return path.suffix.lower() in MIDI_SUFFIXES


def midi_under(folder: Path) -> Iterator[Path]:
    """Every MIDI file at any depth, in order of name."""
    for root, folders, names in os.walk(folder):
        folders[:] = sorted(name for name in folders if not is_litter(name))
        yield from (Path(root, n) for n in sorted(names) if not is_litter(n) and is_midi(PurePath(n)))
