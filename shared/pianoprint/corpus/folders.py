"""A corpus kept as <performer>/<title>.mid or <performer>/<album>/<title>.mid, or as audio."""

from pianoprint.corpus.entry import Entry, keyword
from pianoprint.corpus.pijama import CONDITIONS, TRANSCRIBERS
from pianoprint.corpus.splits import HELD_OUT, TRAINING
from pianoprint.corpus.trees import Tree
from pianoprint.errors import InputError

_SPLITS = HELD_OUT | TRAINING
_NOBODY = _SPLITS | {*CONDITIONS, *TRANSCRIBERS, "data", "audio", "wav"}


def read_folders(tree: Tree) -> tuple[list[Entry], str]:
    places = [path.parts[len(tree.root.parts) : -1] for path in tree.recordings]
    depth = 0
    while _is_above_performers([folders[depth:] for folders in places], zipped=tree.zipped):
        depth += 1
    entries = []
    for path, folders in zip(tree.recordings, places, strict=True):
        if len(folders) <= depth:
            message = (
                f'"{path.name}" is in no performer\'s folder. Move it into one, '
                "or add a CSV of paths and performers."
            )
            tree.faults.append((path, InputError(message, "bad-corpus")))
            continue
        split = next((word for word in map(keyword, folders[:depth]) if word in _SPLITS), "")
        album = "/".join(folders[depth + 1 :])
        entries.append(Entry(path, folders[depth], album=album, title=path.stem, split=split))
    above = sorted({"/".join(folders[:depth]) for folders in places if len(folders) > depth} - {""})
    return entries, "a folder for each performer" + (f", inside {', '.join(above)}" if above else "")


def _is_above_performers(places: list[tuple[str, ...]], *, zipped: bool) -> bool:
    """Whether the first folders are `train` and `test` or the like, or the one that zipping wraps all in."""
    tops = {folders[0] for folders in places if folders}
    if 2 * sum(len(folders) > 1 for folders in places) <= len(places):
        return False
    return all(keyword(top) in _NOBODY for top in tops) or (zipped and len(tops) == 1)
