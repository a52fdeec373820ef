"""A corpus of takes as the store sees it: telling it from others, packing it, and reporting on it."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pianoprint.continuo.corpus import LabelledTake, read_takes
from pianoprint.continuo.corpus_listing import MATCH, Listing, is_corpus_file
from pianoprint.corpus.report import Holding, ImportReport, Unreadable, label, printable
from pianoprint.errors import InputError
from pianoprint.io.files import is_midi, is_table, read_sources, walk
from pianoprint.limits import Limits

FEWEST_TAKES = 2  # of a player: one to learn from, and one to be tested on


def holds_takes(path: Path, *, limits: Limits) -> bool:
    """Whether most of the performances can be paired with a score. Only names and tables are read."""
    listing = Listing(path, limits=limits)
    try:
        suffixes = {name.suffix.lower() for name in listing.files}
        if MATCH not in suffixes:
            performances = sum(is_midi(name.name) for name in listing.files)
            # As many scores as performances are sidecar files, and no piece is there to compare players on.
            if len(listing.scores) >= performances or not (listing.scores or any(map(is_table, suffixes))):
                return False
        return len(listing.takes()) > len(listing.problems)
    except (InputError, OSError):
        return False


def require_takes(path: Path, *, limits: Limits) -> None:
    listing = Listing(path, limits=limits)
    if not listing.takes():
        advice = "Put Scores/ beside Performances/<player>/, or list player, score and file in a CSV."
        found = " ".join(["This corpus has no take with a score.", *listing.problems[:1], advice])
        raise InputError(printable(found), "empty-corpus")


def holdings(takes: Sequence[LabelledTake]) -> list[Holding]:
    played = defaultdict(list)
    for one in takes:
        played[one.player].append(one.take.performance)
    return [
        Holding(
            name=player,
            recordings=len(own),
            albums=0,
            notes=sum(map(len, own)),
            minutes=round(sum(float(notes.offset.max() - notes.onset.min()) for notes in own) / 60, 1),
            usable=len(own) >= FEWEST_TAKES,
        )
        for player, own in sorted(played.items())
    ]


def report_on_takes(path: Path, *, limits: Limits, progress: Callable[[int, int], object]) -> ImportReport:
    corpus = read_takes(path, limits=limits, progress=progress)
    return ImportReport(
        family="continuo",
        layout=f"continuo takes with their scores (pieces: {len({one.piece for one in corpus.takes}):,})",
        sha256=corpus.sha256,
        listed=len(corpus.takes) + len(corpus.problems),
        recordings=len(corpus.takes),
        versions=0,
        held_out=0,
        performers=holdings(corpus.takes),
        unreadable=list(map(_unreadable, corpus.problems)),
        duplicates=[],
        warnings=list(map(printable, corpus.warnings)),
    )


def pack_takes(path: Path, target: Path, *, limits: Limits) -> list[Unreadable]:
    """Write a folder as it is, or a CSV with the files that it names. Return what had to be left out."""
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        if not path.is_dir():
            return _pack_table(Listing(path, limits=limits), archive)
        left_out = []
        for source, data in read_sources(
            walk(path, is_corpus_file, limits=limits), limits=limits, kind="chart"
        ):
            if isinstance(data, InputError):
                left_out.append(Unreadable.of(source.path, data, root=path))
            else:
                archive.writestr(label(source.path, path), data)
        return left_out


def _pack_table(listing: Listing, archive: ZipFile) -> list[Unreadable]:
    takes = listing.takes()
    sources = {source.name: source for take in takes for source in (take.source, take.score) if source}
    left_out, names = list(map(_unreadable, listing.problems)), {}
    for number, (source, data) in enumerate(read_sources(sources.values(), limits=listing.limits)):
        if isinstance(data, InputError):
            left_out.append(Unreadable.of(source.path, data, root=listing.root))
        else:
            names[source.name] = printable(f"{number}/{source.path.name}")
            archive.writestr(names[source.name], data)
    writer = csv.writer(table := io.StringIO(), quoting=csv.QUOTE_ALL)
    writer.writerow(("player", "file", "score"))
    for take in takes:
        score = names.get(take.score.name) if take.score else take.piece
        if score and take.source.name in names:
            writer.writerow((take.player, names[take.source.name], score))
    archive.writestr("takes.csv", printable(table.getvalue()))
    return left_out


def _unreadable(problem: str) -> Unreadable:
    file, _, error = printable(problem).partition(": ")
    return Unreadable(file=file if error else "", error=error or file, cause="bad-take")
