"""Inputs of any size, made afresh from a seed: of real playing where ../shared/data is, else generated."""

import random
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import count, islice
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from benchmarks.recordings import DATA, listed_recordings
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi
from tests import synthetic
from tests.continuo import players

NOTES_A_MINUTE, NOTES_TO_LEARN_FROM = 500, 1000
ROOTS = ("C", "Db", "D", "Eb", "E", "F", "Gb", "G", "Ab", "A", "Bb", "B")
QUALITIES = ("maj7", "m7", "7", "m7b5", "6", "dim7", "7b9")


@dataclass(frozen=True)
class Input:
    unit: str
    suffix: str
    write: Callable[[Path, int, int], object]  # the path, the size and the seed

    def at(self, folder: Path, size: int, seed: int) -> Path:
        if not (path := folder / f"{self.write.__name__}{size}{self.suffix}").exists():
            self.write(path, size, seed)
        return path


def _real(seed: int) -> list[dict[str, str]]:
    rows = list({row["path"]: row for row in listed_recordings()}.values()) if DATA.is_dir() else []
    return random.Random(seed).sample(rows, len(rows))


def _recordings(seed: int) -> Iterator[tuple[str, bytes]]:
    """Each with its performer. No recording comes twice."""
    for row in _real(seed):
        yield row["performer"], (DATA / row["path"]).read_bytes()
    for player in count(1000 * seed):
        yield f"Player {player}", write_midi(synthetic.play(player, 0, seconds=150))


def _zip(path: Path, files: Iterable[tuple[str, bytes | str]]) -> None:
    with ZipFile(path, "w") as archive:
        for name, data in files:
            archive.writestr(name, data)


def tape(path: Path, minutes: int, seed: int) -> None:
    """Recordings end to end, at the pace that makes ten times the length ten times the notes."""
    notes, parts, end = NOTES_A_MINUTE * minutes, list[np.ndarray](), 0.0
    for _, data in _recordings(seed):
        parts.append(read_midi(data).performance.rows() + np.array([end, end, 0, 0]))
        end = parts[-1][:, 1].max() + 1
        if sum(map(len, parts)) >= notes:
            break
    rows = np.vstack(parts)[:notes]
    rows[:, :2] *= 60 * minutes / rows[:, 1].max()
    path.write_bytes(write_midi(Performance.from_rows(rows)))


def archive(path: Path, files: int, seed: int) -> None:
    """Whole recordings, and a catalogue of their performers."""
    some = list(islice(_recordings(seed), files))
    rows = "".join(f'id{n},{n}.mid,"{performer}"\n' for n, (performer, _) in enumerate(some))
    midi = [(f"{n}.mid", data) for n, (_, data) in enumerate(some)]
    _zip(path, [("catalogue.csv", f"identifier,file,performer\n{rows}"), *midi])


def corpus(path: Path, recordings: int, seed: int) -> None:
    """The openings of recordings, under names that no model knows. A larger corpus has more of both."""
    takes, played = 4 if recordings < 50 else 10, defaultdict(list)
    for row in _real(seed):
        played[row["performer"]].append(DATA / row["path"])
    prolific = [paths for paths in played.values() if len(paths) >= takes]

    def opening(player: int, take: int) -> bytes:
        if player < len(prolific):
            notes = read_midi(prolific[player][take].read_bytes()).performance
        else:
            notes = synthetic.play(1000 * seed + player, take, seconds=110)
        return write_midi(notes[:NOTES_TO_LEARN_FROM])

    places = (divmod(n, takes) for n in range(recordings))
    _zip(path, ((f"Player {player}/{take}.mid", opening(player, take)) for player, take in places))


def book(path: Path, charts: int, seed: int) -> None:
    """Typed charts of 32 bars."""
    rng = random.Random(seed)

    def bar() -> str:
        return " ".join(rng.choice(ROOTS) + rng.choice(QUALITIES) for _ in range(rng.randint(1, 2)))

    def chart(n: int) -> str:
        first, bridge = (" | ".join(bar() for _ in range(8)) for _ in range(2))
        facts = f"Title: Tune {n}\nComposer: Writer {n % 4}\nYear: {rng.randint(1920, 1980)}"
        return f"{facts}\n[A]\n|: {first} :|\n[B]\n| {bridge} |\n[A]\n| {first} |\n"

    path.write_text("\n".join(map(chart, range(charts))), encoding="utf-8")


def take(path: Path, bass_notes: int, seed: int) -> None:
    """A continuo take, with its score beside it."""
    bass = players.bass_line(seed, bass_notes)
    path.with_suffix(".musicxml").write_text(players.musicxml(bass), encoding="utf-8")
    path.write_bytes(write_midi(players.play(bass, 0, seed).performance))


def continuo_corpus(path: Path, takes: int, seed: int) -> None:
    """Continuo takes of two pieces by four players, in the ACoRD layout."""
    played = players.generate(takes=takes // 8, notes=48, seed=seed).takes
    scores = {f"Scores/{each.piece}.musicxml": players.musicxml(each.take.bass) for each in played}
    _zip(path, [*scores.items(), *((each.file, write_midi(each.take.performance)) for each in played)])


def records(path: Path, rows: int, seed: int) -> None:
    """An archive's own MARCXML, with the identifiers and file names that `archive` gives."""

    def record(n: int) -> str:
        said = [("245", "a", f"Tape {n}"), *[("500", "a", "A note.")] * 8, ("856", "f", f"{n}.mid")]
        fields = "".join(
            f'\n <datafield tag="{tag}" ind1=" " ind2=" "><subfield code="{code}">{text}</subfield>'
            "</datafield>"
            for tag, code, text in said
        )
        return f'<record>\n <controlfield tag="001">id{n}</controlfield>{fields}\n</record>\n'

    shuffled = "".join(map(record, random.Random(seed).sample(range(rows), rows)))
    path.write_text(f'<collection xmlns="http://www.loc.gov/MARC21/slim">\n{shuffled}</collection>', "utf-8")


TAPE = Input("min", ".mid", tape)
ARCHIVE = Input("files", ".zip", archive)
CORPUS = Input("recordings", ".zip", corpus)
BOOK = Input("charts", ".txt", book)
TAKE = Input("bass notes", ".mid", take)
TAKES = Input("takes", ".zip", continuo_corpus)
RECORDS = Input("rows", ".xml", records)
