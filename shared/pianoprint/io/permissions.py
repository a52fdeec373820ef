"""Keep what is stored from the machine's other users."""

import stat
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

# What pianoprint keeps in the home folder, which may be one that holds other things too.
OURS = (
    *("batches", "bentoml", "corpora", "keys", "models", "studies", "tmp", "work"),
    *("transcription-jobs", "transcriptions"),
    *("jobs.lock", "jobs.sqlite*", "last-deletion", "performer-ids.json", "quota.json", "restored"),
)


def private_folder(folder: Path) -> Path:
    """Make the folder, and any missing above it, so that no other user can enter them."""
    if not folder.is_dir():
        private_folder(folder.parent)
        folder.mkdir(exist_ok=True)
        close(folder)
    return folder


def close(path: Path) -> None:
    """Take other users' access away from a file, or from a folder and all that is open in it.

    In a folder with the setgid bit the group keeps its access. That is how a volume is shared on purpose, and
    Kubernetes would go over every file of one whose root had lost it.
    """
    # Another user's file, a file system without modes, or something that was deleted meanwhile.
    with suppress(OSError):
        mode = path.lstat().st_mode
        folder_mode = mode if stat.S_ISDIR(mode) else path.parent.stat().st_mode
        others = stat.S_IRWXO if folder_mode & stat.S_ISGID else stat.S_IRWXO | stat.S_IRWXG
        if stat.S_ISLNK(mode) or not mode & others:
            return
        # The folder last, so that a run which was cut short is taken up again.
        for inner in path.iterdir() if stat.S_ISDIR(mode) else ():
            close(inner)
        path.chmod(stat.S_IMODE(mode) & ~others)


def close_home(home: Path) -> None:
    """Make the home folder, or close what an earlier release or a restore left open in it."""
    entries = list(private_folder(home).iterdir())
    ours = [path for path in entries if any(fnmatchcase(path.name, name) for name in OURS)]
    for path in [*ours, home] if ours == entries else ours:
        close(path.resolve())
