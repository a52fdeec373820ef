"""Takes by known players, aligned to their bass lines: the ACoRD layout or a CSV, as a folder or a zip."""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pianoprint.attribution.inputs import read_as_midi
from pianoprint.continuo.alignment import align
from pianoprint.continuo.answering import read_played
from pianoprint.continuo.corpus_listing import MATCH, Listed, Listing, words
from pianoprint.continuo.griffs import griffs_of
from pianoprint.continuo.matches import read_match
from pianoprint.continuo.pedals import Pedals, pedals_in_match, pedals_in_midi
from pianoprint.continuo.scores import read_score
from pianoprint.continuo.take import BassLine, Take
from pianoprint.corpus.duplicates import connect
from pianoprint.corpus.report import label
from pianoprint.errors import InputError
from pianoprint.io.files import Source, as_input_error, read_sources
from pianoprint.limits import Limits
from pianoprint.names import name_key
from pianoprint.performance.origin import origin_of

COPY_SLACK = 0.0025  # seconds: a coarse MIDI clock moves a note this far, and no player repeats so closely
COPY_AGREEMENT = 0.99  # of bass notes: sequenced takes share their timing, and may differ in a few chords


@dataclass(frozen=True)
class LabelledTake:
    player: str
    piece: str
    file: str
    take: Take
    pedals: Pedals = field(default_factory=Pedals)


@dataclass
class Takes:
    """No two takes are copies of each other, and all the takes of a piece share one bass line."""

    takes: list[LabelledTake] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # each names a file that could not be used
    warnings: list[str] = field(default_factory=list)

    @property
    def sha256(self) -> str:
        """Of the notes, their alignment and the labels, and not of paths or order."""
        rows = sorted(
            hashlib.sha256(
                ascii((t.player, t.piece)).encode()
                + b"".join(a.tobytes() for a in (t.take.performance.rows(), t.take.owner, t.take.bass.pitch))
            ).digest()
            for t in self.takes
        )
        return hashlib.sha256(b"".join(rows)).hexdigest()


def read_takes(
    path: Path,
    *,
    limits: Limits,
    progress: Callable[[int, int], object] | None = None,
    use_matches: bool = True,
) -> Takes:
    """Read and align every take. A bad one goes into `problems`, and a corpus that names none is refused.

    `progress` is told how many takes are done, and of how many. A .match file stands in for its MIDI file
    unless `use_matches` is off.
    """
    listing = Listing(path, limits=limits, use_matches=use_matches)
    try:
        listed = listing.takes()
    except OSError as error:
        raise InputError(f"{path}: {as_input_error(error)}", "no-file") from None
    if not listed and not listing.problems:
        raise InputError(
            f"{path}: found no takes. Put Performances/<player>/<player>_<piece>_cembalo_<take>.mid beside "
            "Scores/, or list them in a CSV with the columns player, score and file.",
            "empty-corpus",
        )
    corpus = Takes(problems=listing.problems, warnings=listing.notes(listed))
    pieces = _Pieces(listing, corpus.problems)
    players: dict[str, str] = {}
    transcribed = 0
    files = read_as_midi((entry.source for entry in listed), limits=limits)
    for done, (entry, (_, data)) in enumerate(zip(listed, files, strict=True), 1):
        try:
            if isinstance(data, InputError):
                raise data
            piece, take, pedals = pieces.read(entry, data)
        except InputError as error:
            corpus.problems.append(f"{entry.file}: {str(error).removeprefix(f'{entry.file}: ')}")
        else:
            player = players.setdefault(name_key(entry.player), entry.player)
            corpus.takes.append(LabelledTake(player, piece, entry.file, take, pedals))
            corpus.warnings += [f"{entry.file}: {warning}" for warning in take.warnings]
            transcribed += origin_of(data) is not None
        if progress:
            progress(done, len(listed))
    if 0 < transcribed < len(corpus.takes):
        corpus.warnings.insert(
            0,
            f"Takes from audio: {transcribed} of {len(corpus.takes)}. Transcribing changes the touch, so "
            "a model can mistake that for a player. Use only audio, or only MIDI.",
        )
    _drop_copies(corpus)
    corpus.takes.sort(key=lambda take: (take.piece, take.player, take.file))
    return corpus


class _Pieces:
    """Each score, read once. Scores with one bass line are one piece, whatever their names or keys."""

    def __init__(self, listing: Listing, problems: list[str]) -> None:
        self._listing, self._problems = listing, problems
        self._read: dict[object, tuple[str, BassLine] | None] = {}
        self._names: dict[bytes, str] = {}

    def read(self, entry: Listed, data: bytes) -> tuple[str, Take, Pedals]:
        limits = self._listing.limits
        key = entry.score.name if entry.score else words(entry.piece)
        if key not in self._read:
            if entry.score:
                bass = self._score(entry.score)
            else:
                bass = read_match(data, source=entry.file, limits=limits).bass
            self._read[key] = None if bass is None else (self._name(entry.piece, bass), bass)
        if (known := self._read[key]) is None:
            raise InputError(f'its score, "{entry.piece}", cannot be read.', "bad-score")
        piece, bass = known
        if entry.file.lower().endswith(MATCH):
            return piece, read_match(data, source=entry.file, limits=limits, bass=bass), pedals_in_match(data)
        return (
            piece,
            align(bass, read_played(data, limits=limits).performance),
            pedals_in_midi(data, limits=limits),
        )

    def _score(self, score: Source) -> BassLine | None:
        name, limits = label(Path(score.name), self._listing.root), self._listing.limits
        [(_, data)] = read_sources([score], limits=limits, kind="chart")
        try:
            if isinstance(data, InputError):
                raise data
            return read_score(data, source=name, limits=limits)
        except InputError as error:
            self._problems.append(f"{name}: {str(error).removeprefix(f'{name}: ')}")
            return None

    def _name(self, wanted: str, bass: BassLine) -> str:
        line = np.diff(bass.pitch).tobytes() + np.diff(bass.beat).round(3).tobytes()
        if line not in self._names:
            taken = set(self._names.values())
            names = (f"{wanted} ({number})" if number > 1 else wanted for number in range(1, len(taken) + 2))
            self._names[line] = next(name for name in names if name not in taken)
        return self._names[line]


def _drop_copies(corpus: Takes) -> None:
    """A copy in the test fold would be recognised, so each performance counts once."""
    groups = defaultdict(list)
    for take, group in zip(
        corpus.takes, connect(len(corpus.takes), list(_copies(corpus.takes))), strict=True
    ):
        groups[group].append(take)
    corpus.takes = []
    for copies in groups.values():
        kept, *others = sorted(copies, key=lambda take: (-len(take.take.performance), len(take.file)))
        if rival := next((other for other in others if other.player != kept.player), None):
            corpus.problems.append(
                f'{kept.file} and {rival.file} are one performance, credited to both "{kept.player}" and '
                f'"{rival.player}". Neither is used. Remove the wrong one.'
            )
            continue
        corpus.takes.append(kept)
        corpus.warnings[:0] = [f"{other.file}: a copy of {kept.file}, so it is left out." for other in others]


def _copies(takes: list[LabelledTake]) -> Iterator[tuple[int, int]]:
    """Pairs with the same notes at the same times, though transposed, shifted or cut short.

    The search of `corpus.duplicates` allows for transcription, and would take two steady takes for one.
    """
    pieces = defaultdict(list)
    for place, take in enumerate(takes):
        pieces[take.piece].append(place)
    for places in pieces.values():
        gaps = np.diff([takes[place].take.onset for place in places], axis=1)
        chords = np.array(
            [griffs_of(takes[place].take, window=np.inf)[:-1] for place in places], dtype=object
        )
        for one, place in enumerate(places):
            difference = np.abs(gaps[:one] - gaps[one])
            alike = ((difference <= 2 * COPY_SLACK) & (chords[:one] == chords[one])).sum(axis=1)
            shared = np.isfinite(difference).sum(axis=1)
            for other in np.flatnonzero((alike >= COPY_AGREEMENT * shared) & (shared >= 3)):
                yield places[other], place
