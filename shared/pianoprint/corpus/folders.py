"""A corpus kept as <performer>/<title>.mid or <performer>/<album>/<title>.mid."""

from pathlib import Path

from pianoprint.corpus.entry import Entry
from pianoprint.errors import InputError
from pianoprint.files import midi_under


def read_folders(root: Path) -> list[Entry] | None:
    if not root.is_dir():
        return None
    entries = []
    for source in midi_under(root):
        path = source.path
        if source.error:
            raise InputError(f"{path}: {source.error}", source.error.cause)
        *folders, _ = path.relative_to(root).parts
        if not folders:
            raise InputError(
                f'{root}: "{path.name}" is in no performer\'s folder. Move it into one, '
                "or name a CSV of paths and performers instead of the folder.",
                "bad-corpus",
            )
        entries.append(Entry(path, folders[0], album="/".join(folders[1:]), title=path.stem))
    return entries
