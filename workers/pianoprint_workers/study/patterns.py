"""Each pianist's most and least typical patterns and voicings, and where they are played."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np

from pianoprint.features.bag import bag_of
from pianoprint.features.occurrences import intervals, is_voicing
from pianoprint.features.wording import key_words, note_names
from pianoprint.reports.study import Block, Cell, Table, finding, method
from pianoprint_workers.fitting.bag.classifiers import one_hot
from pianoprint_workers.study.data import StudyData

LISTED = 5
HEADER = ["performer", "kind", "typical", "rank", "semitones", "description", "notes", "weight", "count"]
HEADER += ["recordings", "count of all others", "most used by another", "their count"]
SHOWN = ["", "description", "semitones", "notes", "for instance", "weight", "count", "others"]


class Choice(NamedTuple):
    kind: str
    typical: str
    rank: int
    column: int


class Place(NamedTuple):
    recording: str
    title: str
    start: float
    end: float
    pitch: int


def analyse(study: StudyData) -> list[Block]:
    bag, weights = study.whole_bag, study.whole_fit.weights
    counts = (bag.counts.T @ one_hot(study.labels).astype(np.float32)).astype(np.int64)
    rows: list[list[Cell]] = []
    places: list[list[Cell]] = []
    folded: list[Block] = []
    for performer, name in enumerate(study.performers):
        study.progress(performer / len(study.performers))
        choices = _choose(study, performer)
        found = _places(study, name, [int(bag.keys[choice.column]) for choice in choices])
        shown: list[list[Cell]] = []
        for kind, typical, rank, column in choices:
            key, weight = int(bag.keys[column]), float(weights[column, performer])
            at, semitones, words = found[key], str(intervals(key)), key_words(key)
            # At the pitch where the pianist plays it most, or from middle C.
            pitch = Counter([place.pitch for place in at] or [60]).most_common(1)[0][0]
            notes = " ".join(note_names(intervals(key), pitch))
            others = np.where(np.arange(counts.shape[1]) == performer, 0, counts[column])
            rival = study.performers[others.argmax()] if others.any() else None
            figures: list[Cell] = [weight, len(at), len({place.recording for place in at}), int(others.sum())]
            rows.append(
                [name, kind, typical, rank, semitones, words, notes, *figures, rival, int(others.max())]
            )
            places += [
                [name, kind, semitones, p.recording, round(p.start, 2), round(p.end, 2), p.pitch] for p in at
            ]
            example = next((_cite(place) for place in at if place.pitch == pitch), None)
            heading = f"{typical} typical {kind}" * (rank == 1)
            shown.append([heading, words, semitones, notes, example, weight, len(at), int(others.sum())])
        leading = "; ".join(
            key_words(int(bag.keys[c.column])) for c in choices if (c.typical, c.rank) == ("most", 1)
        )
        folded.append(Table(header=SHOWN, rows=shown, words=5, folded_under=f"{name}: {leading}"))
    return [
        finding(
            "The patterns and voicings that weigh most for and against each pianist. Open a name to see them."
        ),
        *folded,
        Table(header=HEADER, rows=rows, file="patterns.csv", shown=False),
        Table(
            header=["performer", "kind", "semitones", "recording", "start", "end", "pitch"],
            rows=places,
            file="places.csv",
            shown=False,
        ),
        method(
            f"Weights of logistic regression ({study.setting}) on all {len(study.recordings):,} "
            'recordings. "Count" is the pianist\'s own, and "others" everyone else\'s together. Notes are '
            "at the pitch where the pianist plays the shape most. A description is the commonest reading, "
            "made without the key."
        ),
    ]


def _choose(study: StudyData, performer: int) -> list[Choice]:
    weights, chordal = study.whole_fit.weights[:, performer], is_voicing(study.whole_bag.keys)
    choices = []
    for kind, among in (("pattern", ~chordal), ("voicing", chordal)):
        for typical, strength in (("most", weights), ("least", -weights)):
            columns = np.flatnonzero(among & (strength > 0))
            strongest = columns[np.argsort(-strength[columns], kind="stable")[:LISTED]]
            choices += [Choice(kind, typical, rank, int(column)) for rank, column in enumerate(strongest, 1)]
    return choices


def _places(study: StudyData, performer: str, keys: list[int]) -> dict[int, list[Place]]:
    places = defaultdict(list)
    for recording in study.recordings:
        if recording.entry.performer == performer:
            found, name = bag_of(recording.notes), study.name(recording)
            found = found[np.isin(found.key, keys)]
            for key, *where in zip(
                *(c.tolist() for c in (found.key, found.start, found.end, found.pitch)), strict=True
            ):
                places[key].append(Place(name, recording.entry.title, *where))
    return places


def _cite(place: Place) -> str:
    minutes, seconds = divmod(int(place.start), 60)
    return f"{place.title or place.recording}, {minutes}:{seconds:02}"
