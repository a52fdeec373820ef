"""A mark in the home folder by which every server learns that recordings were deleted, whoever did it."""

from pathlib import Path

from pianoprint.io.permissions import close, private_folder

FILE = "last-deletion"


def note_deletion(home: Path) -> None:
    """Call it after deleting recordings. Servers then drop their cached answers, which may describe them."""
    # An empty file needs no room, and deleting is the way out of a full disk.
    (private_folder(home) / FILE).touch()
    close(home / FILE)


def last_deletion(home: Path) -> int:
    """A number that changes with each deletion."""
    try:
        return (home / FILE).stat().st_mtime_ns
    except FileNotFoundError:
        return 0
