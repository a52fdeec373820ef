"""Which files of a continuo corpus are takes, who played each, and from which score."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path, PurePosixPath

from pianoprint.continuo.scores import SCORE_SUFFIXES
from pianoprint.corpus.report import label, printable, twins_note
from pianoprint.errors import InputError
from pianoprint.io.files import (
    Source,
    is_audio_name,
    is_midi,
    is_recording,
    is_table,
    read_sources,
    skipped_note,
    sort_out,
    walk,
)
from pianoprint.io.paths import transcribed_already
from pianoprint.io.tables import Row, check_rows_in_all, read_table
from pianoprint.limits import Limits
from pianoprint.names import name_key

MATCH = ".match"
COLUMNS = {
    "player": ("player", "performer", "pianist", "harpsichordist", "player id", "artist"),
    "file": ("file", "path", "performance", "midi", "file name", "file path", "midi file", "recording"),
    "piece": ("piece", "title", "work", "piece id", "score id"),
    "score": ("score", "score file", "score path", "bass", "bass line", "musicxml"),
    "match": ("match", "alignment", "match file"),
}
_TAKE = re.compile(r"[\W_]+(?:cembalo|harpsichord|organ|piano|take)(?:[\W_]*(?:take)?[\W_]*\d.*)?$", re.I)
_WORD = re.compile(r"\d+|[^\W\d_]+")
_GENERIC = frozenset({"score", "piece", "no", "nr", "bass", "s", "p"})

Words = tuple[str, ...]


@dataclass(frozen=True)
class Listed:
    player: str
    piece: str
    file: str  # as it is shown
    source: Source  # MIDI, audio, or an alignment
    score: Source | None  # an alignment can do without


class Listing:
    """The takes that a folder, a zip or a CSV names. `problems` grows as they are listed."""

    def __init__(self, path: Path, *, limits: Limits, use_matches: bool = True) -> None:
        self.path, self.limits, self.use_matches = path, limits, use_matches
        self.is_table = path.is_file() and path.suffix.lower() != ".zip"
        self.root = path.parent if self.is_table else path
        self.problems: list[str] = []

    def takes(self) -> list[Listed]:
        """A CSV of takes inside a folder or zip is followed in place of the files' names."""
        if self.is_table:
            return list(self._from_rows(self._rows(Source(self.path)), PurePosixPath(self.path.name)))
        listed: list[Listed] = []
        tabled, rows_in_all = False, 0
        for name, source in self.files.items():
            if is_table(name.name):
                try:
                    rows = self._rows(source)
                except InputError as error:
                    if error.cause != "no-header":
                        self.problems.append(str(error))
                    continue
                tabled = True
                check_rows_in_all(rows_in_all := rows_in_all + len(rows), printable(str(name)))
                listed += self._from_rows(rows, name)
        return listed if tabled else self._from_names()

    def notes(self, takes: Iterable[Listed]) -> list[str]:
        """Sentences on the files of a folder or zip that are passed over."""
        if self.is_table:
            return []
        used = {take.source.name for take in takes}
        others = [printable(s.name_in(self.root)) for s in self._contents[1] if s.name not in used]
        return [*twins_note(list(self.twins)), *skipped_note(others, "no take, score or table")]

    @cached_property
    def _contents(self) -> tuple[list[Source], list[Source]]:
        return sort_out(walk(self.root, bool, limits=self.limits), is_corpus_file)

    @cached_property
    def twins(self) -> dict[str, str]:
        """The audio that has been transcribed already, each with its MIDI file."""
        return transcribed_already([str(name) for name in self.files if not _in_scores(name)])

    @cached_property
    def files(self) -> dict[PurePosixPath, Source]:
        found = {printable(source.name_in(self.root)): source for source in self._contents[0]}
        self.problems += [f"{name}: {source.error}" for name, source in found.items() if source.error]
        return {PurePosixPath(name): source for name, source in found.items() if not source.error}

    @cached_property
    def scores(self) -> dict[Words, PurePosixPath]:
        """Of two files with one name, MusicXML is taken, since it has the notes' ids."""
        names = sorted(filter(_is_score, self.files), key=lambda n: (not _in_scores(n), is_midi(n.name)))
        return {words(name.stem): name for name in reversed(names)}

    def _from_names(self) -> list[Listed]:
        listed: dict[tuple[str, str, str], list[Listed]] = defaultdict(list)
        for name, source in self.files.items():
            aligned = name.suffix.lower() == MATCH
            played = is_recording(name.name) and not _in_scores(name) and str(name) not in self.twins
            if not (self.use_matches if aligned else played):
                continue
            try:
                player, piece = self._player_and_piece(name)
                take = self._listed(player, piece, name, source, self._score_of(piece))
            except InputError as error:
                self.problems.append(f"{name}: {error}")
                continue
            listed[name_key(player), take.piece, name.stem.casefold()].append(take)
        # An alignment stands in for the MIDI file of the same name.
        return [
            take
            for namesakes in listed.values()
            for take in [t for t in namesakes if t.file.lower().endswith(MATCH)] or namesakes
        ]

    def _player_and_piece(self, name: PurePosixPath) -> tuple[str, str]:
        stem = _TAKE.sub("", unicodedata.normalize("NFC", name.stem))
        spans = [match.span() for match in _WORD.finditer(stem)]
        said = words(stem)
        folders = name.parts[:-1]
        above = [place for place, folder in enumerate(folders[:-1]) if folder.casefold() == "performances"]
        folder = folders[above[-1] + 1] if above else name.parent.name
        own = words(folder)
        if own and said[: len(own)] == own and len(said) > len(own) and (above or own not in self.scores):
            return folder, stem[spans[len(own)][0] :]
        if above:
            return folder, stem
        for score in sorted(self.scores, key=len, reverse=True):
            if (place := _place(score, said)) is not None:
                first, last = spans[place][0], spans[place + len(score) - 1][1]
                if player := stem[:first].strip("_- ") or stem[last:].strip("_- "):
                    return player, stem[first:last]
        if "_" in stem and stem != unicodedata.normalize("NFC", name.stem):
            player, _, piece = stem.partition("_")
        else:
            piece, _, player = stem.rpartition("_")
        if not (piece and player):
            message = "its name gives no player and piece. Name it <player>_<piece>_cembalo_<take>.mid."
            raise InputError(message, "unnamed-take")
        return player, piece

    def _score_of(self, piece: str) -> PurePosixPath | None:
        scores = {name.stem: name for name in self.scores.values()}
        best = called(piece, scores)
        if len(best) > 1:
            either = " or ".join(sorted(scores[stem].name for stem in best)[:4])
            message = f'the piece "{piece}" could be {either}. Give its score the name of the piece.'
            raise InputError(message, "ambiguous-score")
        return scores[best[0]] if best else None

    def _listed(
        self, player: str, piece: str, name: PurePosixPath, source: Source, score: PurePosixPath | None
    ) -> Listed:
        if score:
            return Listed(player, score.stem, str(name), source, self.files[score])
        if name.suffix.lower() != MATCH:
            message = (
                f'no score is named after the piece "{piece}". Put its MusicXML or MIDI file in Scores/.'
            )
            raise InputError(message, "no-score")
        return Listed(player, piece, str(name), source, None)

    def _rows(self, source: Source) -> list[Row]:
        name = label(Path(source.name), self.root)
        [(_, data)] = read_sources([source], limits=self.limits, kind="table")
        if isinstance(data, InputError):
            raise InputError(f"{name}: {data}", data.cause)
        columns = COLUMNS | {"file": (*COLUMNS["file"], *COLUMNS["match"], "take")}
        table = read_table(data, source=name, columns=columns, required=["player", "file"])
        if not table.columns.keys() & {"piece", "score"}:
            raise InputError(f'{name}: no column names the music. Add "score" or "piece".', "no-header")
        return table.rows

    def _from_rows(self, rows: list[Row], table: PurePosixPath) -> Iterator[Listed]:
        for row in rows:
            cells = {column: row.named.get(column, "") for column in COLUMNS}
            try:
                yield self._from_row(cells, table.parent)
            except InputError as error:
                self.problems.append(printable(f"{table}, line {row.line}: {error}"))

    def _from_row(self, cells: dict[str, str], beside: PurePosixPath) -> Listed:
        file = (self.use_matches and cells["match"]) or cells["file"]
        player, piece = " ".join(cells["player"].split()), cells["score"] or cells["piece"]
        for column, cell in (("player", player), ("file", file), ("score", piece)):
            if not cell:
                raise InputError(f"the {column} is missing. Fill it in, or delete the row.", "bad-table")
        name, source = self._prefer_midi(*self._find(file, beside))
        if piece.lower().endswith(tuple(SCORE_SUFFIXES)):
            score_name, score = self._find(piece, beside)
            return Listed(player, score_name.stem, str(name), source, score)
        return self._listed(player, piece, name, source, self._score_of(piece))

    def _prefer_midi(self, name: PurePosixPath, source: Source) -> tuple[PurePosixPath, Source]:
        if not is_audio_name(name.name):
            return name, source
        if self.is_table:  # its folder may be too large to list
            midi = name.with_suffix(".mid")
            return (midi, Source(self.root / midi)) if (self.root / midi).is_file() else (name, source)
        midi = PurePosixPath(self.twins.get(str(name), name))
        return midi, self.files[midi]

    def _find(self, cell: str, beside: PurePosixPath) -> tuple[PurePosixPath, Source]:
        """Only a CSV that the user names herself may point outside its folder."""
        name = beside / cell.replace("\\", "/")
        if self.is_table and (self.root / name).is_file():
            return name, Source(self.root / name)
        key, named = _path_key(name), len(PurePosixPath(cell.replace("\\", "/")).parts)
        for first in range(len(key)):
            found = self._endings.get(ending := key[first:], [])
            if len(ending) < named:  # the cell names a folder further up, so the file may not lie in another
                found = [other for other in found if _path_key(other) in (ending, _path_key(beside) + ending)]
            if len(found) == 1:
                return found[0], self.files[found[0]]
            if exact := [other for other in found if _path_key(other) == key]:
                return exact[0], self.files[exact[0]]
            if found:
                raise InputError(f'"{cell}" could be {found[0]} or {found[1]}. Give its path.', "bad-table")
            # A path may begin with folders of another machine, but its own folder has to agree.
            if len(ending) <= min(2, named):
                break
        raise InputError(f'there is no file "{cell}". Give its path from the folder of the CSV.', "no-file")

    @cached_property
    def _endings(self) -> dict[Words, list[PurePosixPath]]:
        endings = defaultdict(list)
        for name in self.files:
            key = _path_key(name)
            for first in range(len(key)):
                endings[key[first:]].append(name)
        return endings


def is_corpus_file(name: str) -> bool:
    return is_recording(name) or is_table(name) or name.lower().endswith((*SCORE_SUFFIXES, MATCH))


@lru_cache(maxsize=4096)
def words(name: str) -> Words:
    """The same for every way of writing a name into a file's name.

    >>> words("Score_001") == words("score1")
    True
    """
    found = _WORD.findall(unicodedata.normalize("NFC", name))
    return tuple(word.lstrip("0") or "0" if word.isdigit() else name_key(word) for word in found)


def called(piece: str, names: Iterable[str]) -> list[str]:
    """The names that `piece` most nearly is. More than one means doubt.

    >>> called("01", ["Score_001", "Score_010", "002_Op1"])
    ['Score_001']
    """
    said = words(piece)
    numbers = [word for word in said if word.isdigit()]

    def likeness(name: Words) -> tuple[bool, ...]:
        its = [word for word in name if word.isdigit()]
        within = _place(said, name) is not None
        return (
            name == said,
            "".join(name) == "".join(said) and its == numbers,
            within and its == numbers,
            within and its[: len(numbers)] == numbers,
            within,
            _place(name, said) is not None,
            bool(numbers) and its == numbers and _GENERIC.issuperset(set(said) - set(numbers)),
        )

    ranks = {name: alike.index(True) for name in names if any(alike := likeness(words(name)))}
    best = [name for name, rank in ranks.items() if rank == min(ranks.values())]
    # "Suite 1 Gigue slow" holds both "Suite 1" and "Suite 1 Gigue", and means the longer.
    if all(_place(words(name), said) is not None for name in best):
        return [name for name in best if len(words(name)) == max(len(words(other)) for other in best)]
    return best


def _place(run: Words, within: Words) -> int | None:
    places = range(len(within) - len(run) + 1) if run else ()
    return next((place for place in places if within[place : place + len(run)] == run), None)


def _in_scores(name: PurePosixPath) -> bool:
    kinds = [folder.casefold() for folder in name.parts[:-1]]
    kinds = [kind for kind in kinds if kind in {"scores", "score", "basses", "performances"}]
    return bool(kinds) and kinds[-1] != "performances"


def _is_score(name: PurePosixPath) -> bool:
    return _in_scores(name) if is_midi(name.name) else name.name.lower().endswith(tuple(SCORE_SUFFIXES))


def _path_key(name: PurePosixPath) -> Words:
    return tuple(unicodedata.normalize("NFC", part.casefold()) for part in name.parts)
