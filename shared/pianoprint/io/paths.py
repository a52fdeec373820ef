"""Which file a person means by a path that she typed, perhaps on another disk or for the audio master.

A name and a file are compared from the end. Either may have more folders than the other, but where both
name a folder they must name the same: "Tape 12/01.wav" is never "Tape 11/01.mid".
"""

import re
import unicodedata
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from urllib.parse import unquote

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.io.files import AUDIO_SUFFIXES, MIDI_SUFFIXES, is_audio_name, is_midi

Parts = tuple[str, ...]  # the file's name, and then its folders upwards

DEEPEST = 16  # parts that are compared
LONGEST = 4096  # characters, as on Linux
_SUFFIXES = re.compile(f"(?:{'|'.join(map(re.escape, MIDI_SUFFIXES + AUDIO_SUFFIXES))}){{1,2}}$")
# Masters and transcriptions lie side by side, in folders that tell the format and not the recording.
_FORMAT = re.compile(r"(?:audio|wave?|flac|aiff?|mp3|master|midi?|transcription)s?(?:[ _-]files)?|[a-z]:")
_URL = re.compile(r"(?:file|https?|s3|smb|ftp):/", re.IGNORECASE)
_ABSOLUTE = re.compile(r"[/\\~]|\w+:[/\\]")


@dataclass(frozen=True, slots=True)
class Found:
    """The file that a name means, or else why it has none. Neither, where no file is called so."""

    file: str | None = None
    why: str | None = None
    ambiguous: bool = False  # its file may well be there
    depth: int = 0  # how many parts the name and the file share


def find_files(names: Iterable[str], files: Sequence[str]) -> dict[str, Found]:
    """Look up the names of one table together, since two that name different folders cannot share a file.

    >>> find_files([r"D:\\Box 1\\TAKE.wav"], ["box 1/take.mid", "box 2/take.mid"]).popitem()[1].file
    'box 1/take.mid'
    """
    keys = {name: _key(_typed(name)) for name in names}
    index = _Index(files, keys.values())
    found: dict[str, Found] = {}
    claims = defaultdict(list)
    for name, key in keys.items():
        stop_if_cancelled()
        each = found[name] = index.find(name, key)
        if each.file:
            claims[each.file].append(name)
    for file, rivals in claims.items():
        depth = max(found[name].depth for name in rivals)
        longest = max((keys[name] for name in rivals if found[name].depth == depth), key=len)
        agreed = all(longest[: len(keys[n])] == keys[n] for n in rivals if found[n].depth == depth)
        named_in_full = any(len(keys[name]) == depth for name in rivals)
        for name in rivals:
            if found[name].depth == len(keys[name]):
                continue
            if found[name].depth < depth or (named_in_full and not is_absolute(name)):
                found[name] = _elsewhere(name, file)
            elif not agreed:
                doubt = f'"{name}" and a row that names another folder could both be "{file}".'
                advice = "Put the files in the folders that the rows name."
                found[name] = Found(why=f"{doubt} {advice}", ambiguous=True)
    return found


def recording_key(file: str) -> Parts:
    """The same for one recording in any format: "wav/Tape 1/01.wav" and "midi/Tape 1/01.mid"."""
    return _key(_parts(file))


def transcribed_already(files: Sequence[str]) -> dict[str, str]:
    """For each audio file that has a MIDI file of its name, beside it or in `midi/`, that file.

    >>> transcribed_already(["wav/a.wav", "midi/A.mid", "wav/b.wav"])
    {'wav/a.wav': 'midi/A.mid'}
    """
    if not (audio := list(filter(is_audio_name, files))):
        return {}
    midi = {recording_key(file): file for file in reversed(files) if is_midi(file)}
    return {file: midi[key] for file in audio if (key := recording_key(file)) in midi}


def in_another_folder(name: str, file: str) -> bool:
    """Whether both name a folder, and not the same one.

    >>> in_another_folder("Tape 12/01.wav", "Tape 11/01.mid"), in_another_folder("wav/01.wav", "Box/01.mid")
    (True, False)
    """
    named, actual = _key(_typed(name))[1:2], _key(_parts(file))[1:2]
    return bool(named and actual) and named != actual


def is_absolute(name: str) -> bool:
    return bool(_ABSOLUTE.match(name.strip().strip('"')))


class _Index:
    def __init__(self, files: Sequence[str], wanted: Iterable[Parts]) -> None:
        self._files: dict[Parts, list[str]] = {}
        for file in files:
            self._files.setdefault(_key(_parts(file)), []).append(file)
        self._keys = sorted(self._files)
        self._folders = {folder for key in self._keys for folder in key[1:]}
        levels = zip(*(key[:0:-1] for key in self._keys), strict=False)
        # The folders that hold everything, upwards. A name may leave them unsaid.
        self._root = tuple(level[0] for level in takewhile(lambda level: len(set(level)) == 1, levels))[::-1]
        # The outermost are often just where the files lay when they were zipped. One that has a number,
        # or that a row names, is a box or a tape.
        named = {folder for key in wanted for folder in key[1:] if folder in self._folders}
        self._by_folder = bool(named)  # so a file that lies in none is not a missing folder's
        incidental = takewhile(lambda top: top not in named and not re.search(r"\d", top), self._root[::-1])
        self._wrapper = tuple(incidental)[::-1]

    def find(self, name: str, key: Parts) -> Found:
        if not key or not (namesakes := self._ending_in(key[:1])):
            return Found()
        parts = _typed(name)
        if longer := self._ending_in(key):
            unsaid = (key + self._root[first:] for first in range(len(self._root) + 1))
            whole = next((path for path in unsaid if path in self._files), None)
            # "01.wav" is no likelier to be "midi/01.mid" than "Tape 2/01.mid".
            if whole and (len(longer) == 1 or self._is_whole(parts, whole)):
                longer = [whole]
            return self._choose(name, parts, longer, len(key))
        for depth in range(len(key) - 1, 1 if self._by_folder else 0, -1):
            if key[depth] in self._folders:
                continue  # that folder is here, and the file is not in it
            paths = [key[:depth]]
            if depth > 1 and is_absolute(name):
                paths.append(key[:depth] + self._wrapper)
            if path := next((path for path in paths if path in self._files), None):
                return self._choose(name, parts, [path], depth)
        return _elsewhere(name, self._files[namesakes[0]][0])

    def _is_whole(self, parts: Parts, key: Parts) -> bool:
        return len(parts) > 1 or any(len(_parts(file)) <= len(key) for file in self._files[key])

    def _ending_in(self, ending: Parts) -> list[Parts]:
        """The first few paths that end so."""
        first = bisect_left(self._keys, ending)
        return [key for key in self._keys[first : first + 4] if key[: len(ending)] == ending]

    def _choose(self, name: str, parts: Parts, keys: Sequence[Parts], depth: int) -> Found:
        files = [file for key in keys for file in self._files[key][:DEEPEST]]
        if len(keys) == 1 and len(files) > 1:  # they differ only in spelling, or in a format's folder
            likeness = {file: _likeness(parts, _parts(file)) for file in files}
            files = [file for file in files if likeness[file] == max(likeness.values())]
        if len(files) == 1:
            return Found(files[0], depth=depth)
        some = " or ".join(f'"{file}"' for file in files[:3]) + " or others" * (len(files) > 3)
        advice = "Write the whole path of the one that you mean."
        return Found(why=f'"{name}" could be {some}. {advice}', ambiguous=True)


def _elsewhere(name: str, file: str) -> Found:
    advice = "If it is the one that you mean, correct the path or rename the folder."
    return Found(why=f'"{name}" is not here, and "{file}" lies in another folder. {advice}')


def _likeness(name: Parts, file: Parts) -> tuple[int, int, bool]:
    """How many parts they share, in how strict a spelling, and whether that is all of the file's."""
    spellings = ((_bare(name), _bare(file)), (_folded(name), _folded(file)), (name, file))
    shared, strictness = max(
        (len(list(takewhile(bool, map(str.__eq__, *spelled)))), n) for n, spelled in enumerate(spellings)
    )
    return shared, strictness, shared == len(file)


def _typed(name: str) -> Parts:
    path = name.strip().strip('"')  # Windows copies a path in quotation marks
    if url := _URL.match(path):
        path = unquote(path[url.end() :].partition("?")[0])
    return _parts(path)


def _parts(path: str) -> Parts:
    parts = path[-LONGEST:].replace("\\", "/").split("/")
    return tuple(part for part in reversed(parts) if part.strip() not in ("", ".", ".."))[:DEEPEST]


def _folded(parts: Parts) -> Parts:
    spaced = (" ".join(unicodedata.normalize("NFKC", part).casefold().split()) for part in parts)
    return tuple(part.replace(" .", ".").replace("\u2019", "'") for part in spaced)


def _bare(parts: Parts) -> Parts:
    folded = _folded(parts)
    return (*(_SUFFIXES.sub("", name) for name in folded[:1]), *folded[1:])


def _key(parts: Parts) -> Parts:
    """The loosest spelling."""
    bare = _bare(parts)
    return (*bare[:1], *(folder for folder in bare[1:] if not _FORMAT.fullmatch(folder)))
