"""From a corpus on disk to recordings that are safe to learn from, and a report of what was left out."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from pianoprint.attribution.inputs import read_as_midi
from pianoprint.corpus.duplicates import connect, find_copies
from pianoprint.corpus.entry import Labelled, keyword
from pianoprint.corpus.layouts import Survey, survey
from pianoprint.corpus.report import (
    Duplicate,
    Holding,
    ImportReport,
    Kind,
    Outcome,
    Unreadable,
    label,
    printable,
)
from pianoprint.corpus.splits import is_held_out
from pianoprint.errors import InputError, LimitError
from pianoprint.limits import Limits
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording

FEWEST_RECORDINGS, ADVISED_RECORDINGS = 2, 3  # one to learn from and one to check on, at the least
FEWEST_NOTES = 300
FULL_FILES = 50  # a corpus may hold this many times `max_notes`: about 1.6 GB, and 1,500 hours


@dataclass(frozen=True)
class ImportedCorpus:
    recordings: list[Labelled]  # by performer, then by hash
    performers: list[str]
    report: ImportReport
    sha256: str


def import_corpus(
    path: str | os.PathLike[str],
    *,
    limits: Limits,
    fewest_recordings: int = FEWEST_RECORDINGS,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> ImportedCorpus:
    """Read a corpus in any layout. A bad file fails alone, so the result may have no performers at all."""
    found = survey(Path(path), limits=limits)
    read, unreadable = _read(found, limits, progress)
    distinct, duplicates = _sift(read, found.root)
    holdings = _holdings({entry.performer for entry in found.entries}, distinct, fewest_recordings)
    usable = {holding.name for holding in holdings if holding.usable}
    recordings = _grouped([r for r in distinct if r.entry.performer in usable])
    recordings.sort(key=lambda r: (r.entry.performer, r.recording))
    contents = [
        (
            r.recording,
            sorted(map(_hash, r.versions)),
            r.entry.performer,
            r.entry.album,
            r.entry.context,
            r.entry.split,
        )
        for r in recordings
    ]
    report = ImportReport(
        layout=printable(found.layout),
        sha256=hashlib.sha256(json.dumps(contents).encode()).hexdigest(),
        listed=len(found.entries) + len(found.faults),
        recordings=len(recordings),
        versions=sum(len(r.versions) for r in recordings),
        held_out=sum(is_held_out(r.entry) for r in recordings),
        performers=holdings,
        unreadable=unreadable,
        duplicates=duplicates,
        warnings=[*_warnings(holdings), *found.notes],
    )
    return ImportedCorpus(recordings, sorted(usable), report, report.sha256)


def _read(
    found: Survey, limits: Limits, progress: Callable[[int, int], object]
) -> tuple[list[Labelled], list[Unreadable]]:
    faults = list(found.faults)
    recordings = []
    room = FULL_FILES * limits.max_notes
    files = read_as_midi((source for entry in found.entries for source in entry.sources()), limits=limits)
    for done, entry in enumerate(found.entries, 1):
        readings = []
        for path in (entry.path, *entry.versions):
            _, data = next(files)
            try:
                if isinstance(data, InputError):
                    raise data
                recording = read_recording(data, start=entry.start, end=entry.end, limits=limits)
                if not len(recording.struck):
                    raise InputError(recording.warnings[-1], "no-piano" if recording.audio else "no-notes")
            except InputError as error:
                faults.append(
                    (path, InputError(str(error), error.cause))
                )  # without the frames and their bytes
                continue
            # A copy, because a slice would keep the whole file's notes alive.
            readings.append((recording.struck[np.arange(len(recording.struck))], recording.sha256))
            if (room := room - len(recording.struck)) < 0:
                raise LimitError(
                    f"This corpus holds more than {FULL_FILES * limits.max_notes:,} notes. "
                    "Use part of it, or raise PIANOPRINT_MAX_NOTES.",
                    "too-many-notes",
                )
        if readings:
            (notes, sha256), *others = readings
            name = _hash(notes)
            recordings.append(
                Labelled(entry, notes, [other for other, _ in others], name, name, name, sha256)
            )
        progress(done, len(found.entries))
    return recordings, [Unreadable.of(path, error, root=found.root) for path, error in faults]


def _sift(recordings: list[Labelled], root: Path) -> tuple[list[Labelled], list[Duplicate]]:
    """Leave out exact copies, copies under two performers, and training copies of held-out music."""
    # Of several copies the first is kept, so the order goes by content and labels before paths.
    recordings = sorted(
        recordings,
        key=lambda r: (
            (not is_held_out(r.entry), -len(r.versions), not r.entry.album, r.recording),
            (r.entry.album, r.entry.context, r.entry.split, len(r.entry.path.name), r.entry.path),
        ),
    )
    firsts: dict[str, int] = {}
    same = [(firsts.setdefault(r.recording, place), place) for place, r in enumerate(recordings)]
    places = list(firsts.values())
    copies = find_copies([recordings[place].notes for place in places])
    same += [(places[copy.first], places[copy.second]) for copy in copies if copy.identical]
    exact = connect(len(recordings), same)
    near = connect(len(recordings), same + [(places[copy.first], places[copy.second]) for copy in copies])
    performers = defaultdict(set)
    for original, recording in zip(near, recordings, strict=True):
        performers[original].add(recording.entry.performer)

    kept, duplicates = [], []
    for place, recording in enumerate(recordings):
        first = recordings[near[place]]
        outcome: Outcome = "grouped"
        if len(performers[near[place]]) > 1:
            outcome = "two-performers"
        elif is_held_out(first.entry) and not is_held_out(recording.entry):
            outcome = "held-out"
        elif exact[place] != place:
            outcome = "dropped"
        if outcome == "grouped":
            kept.append(replace(recording, original=first.recording))
        if near[place] != place:
            kind: Kind = "near-copy"
            if exact[place] != place:
                first = recordings[exact[place]]
                kind = "same-bytes" if first.file_sha256 == recording.file_sha256 else "same-notes"
            file, of = (label(r.entry.path, root) for r in (recording, first))
            duplicates.append(Duplicate(file=file, of=of, kind=kind, outcome=outcome))
    return kept, sorted(duplicates, key=lambda duplicate: duplicate.file)


def _grouped(recordings: list[Labelled]) -> list[Labelled]:
    """Join what shares an album, a performance or a file, such as two spans of one tape."""
    recordings = sorted(recordings, key=lambda r: r.recording)
    firsts: dict[tuple[str, str, str], int] = {}
    pairs = [
        (firsts.setdefault((r.entry.performer, what, tie), place), place)
        for place, r in enumerate(recordings)
        for what, tie in (
            ("album", keyword(r.entry.album)),
            ("original", r.original),
            ("file", r.file_sha256),
        )
        if tie
    ]
    groups = connect(len(recordings), pairs)
    return [
        replace(r, group=recordings[first].recording) for r, first in zip(recordings, groups, strict=True)
    ]


def _holdings(performers: set[str], recordings: Sequence[Labelled], fewest: int) -> list[Holding]:
    # Near-copies count once, by the longest.
    own: dict[str, dict[str, Labelled]] = {name: {} for name in sorted(performers)}
    for recording in sorted(recordings, key=lambda r: len(r.notes)):
        own[recording.entry.performer][recording.original] = recording
    return [
        Holding(
            name=name,
            recordings=len(played),
            albums=len({keyword(r.entry.album) for r in played.values()} - {""}),
            notes=(notes := sum(len(r.notes) for r in played.values())),
            minutes=round(sum(r.notes.seconds for r in played.values()) / 60, 1),
            usable=len(played) >= fewest and notes >= FEWEST_NOTES,
        )
        for name, played in own.items()
    ]


def _warnings(holdings: list[Holding]) -> list[str]:
    warnings = []
    for holding in holdings:
        has = f"{holding.recordings} recording{'s' * (holding.recordings != 1)} and {holding.notes:,} notes"
        if not holding.usable:
            warnings.append(
                f'"{holding.name}" is left out, with too little music: {has}. '
                f"A performer needs {FEWEST_RECORDINGS} different recordings and {FEWEST_NOTES} notes."
            )
        elif holding.recordings < ADVISED_RECORDINGS:
            warnings.append(
                f'"{holding.name}" has only {has}. Add more: {ADVISED_RECORDINGS} is the least advised.'
            )
    return warnings


def _hash(notes: Performance) -> str:
    rows = np.rint(notes.rows() * [1000, 1000, 1, 1]).astype("<i4")
    return hashlib.sha256(rows.tobytes()).hexdigest()[:20]
