"""A corpus of takes as the store sees it: telling it from others, packing it, and reporting on it."""

import csv
import io
from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import chain
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from pianoprint.attribution.inputs import read_as_midi
from pianoprint.continuo.corpus import LabelledTake, read_takes
from pianoprint.continuo.corpus_listing import MATCH, Listing, is_corpus_file
from pianoprint.corpus.report import Holding, ImportReport, Unreadable, label, printable
from pianoprint.errors import InputError
from pianoprint.io.files import Source, is_audio_name, is_recording, is_table, read_sources, walk
from pianoprint.limits import Limits

FEWEST_TAKES = 2  # of a player: one to learn from, and one to be tested on


def holds_takes(path: Path, *, limits: Limits) -> bool:
    """Whether most of the performances can be paired with a score. Only names and tables are read."""
    listing = Listing(path, limits=limits)
    try:
        suffixes = {name.suffix.lower() for name in listing.files}
        if MATCH not in suffixes:
            performances = sum(is_recording(name.name) for name in listing.files) - len(listing.twins)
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


def takes_used(path: Path, *, limits: Limits) -> tuple[list[Source], list[str]]:
    listing = Listing(path, limits=limits)
    takes = listing.takes()
    return [take.source for take in takes], listing.notes(takes)


def pack_takes(path: Path, target: Path, *, limits: Limits) -> list[Unreadable]:
    """Write a folder as it is, or a CSV with the files that it names. Return what had to be left out."""
    with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=1) as archive:
        if not path.is_dir():
            return _pack_table(Listing(path, limits=limits), archive)
        left_out = []
        files = walk(path, is_corpus_file, limits=limits)
        audio = {take.source.path: take.source for take in Listing(path, limits=limits).takes()}.values()
        for source, data in chain(
            read_sources((s for s in files if not is_audio_name(s.name)), limits=limits, kind="chart"),
            read_as_midi((s for s in audio if is_audio_name(s.name)), limits=limits),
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
    files = read_as_midi(sources.values(), limits=listing.limits)
    for number, (source, data) in enumerate(files):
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
