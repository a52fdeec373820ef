"""What a shipped model's card says beyond any trained model's: the paper's figures, credits and limits."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from pianoprint.attribution.model import PerformerModel
from pianoprint.corpus import read_corpus
from pianoprint.corpus.entry import Entry
from pianoprint.corpus.splits import is_held_out
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.models.manifest import Figure, Manifest
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint_workers.fitting.figures import proportion
from pianoprint_workers.recipes.saving import outcomes

LICENCE = "CC BY-NC 4.0: for non-commercial use, as the data is."
CREDITS = [
    "PiJAMA: Edwards, Dixon and Benetos (2023), CC BY-NC.",
    "Jazz Trio Database: Cheston and others (2024), by way of the clips in the web application of Cheston, "
    "Bance and Harrison (2026), MIT.",
]
LIMITS = [
    "Every trio recording in training is coarse (a 100 ms grid, no velocities), so touch was learned "
    "from solos only. The 30 s trio excerpts are the only test on trios at full fidelity.",
    "The trio clips were chosen for holding a pianist's typical patterns, which flatters pattern features by "
    "about 1.5 points.",
    "Validation recordings mostly share an album with training ones. Expect less on an unheard album.",
    "Only twenty of the pianists have trio recordings, and a trio by anyone else is drawn toward them.",
    "All training data is automatic transcription of jazz. Pedal events are ignored, since they tell "
    "only which transcriber was used.",
]
SEMITONE = 2 ** (1 / 12)
Labelled = list[tuple[Performance, Entry]]


@dataclass(frozen=True)
class Reference:
    folder: Path

    @cached_property
    def entries(self) -> list[Entry]:
        return read_corpus(self.folder / "recordings.csv", limits=DEFAULT_LIMITS)

    @cached_property
    def twenty(self) -> list[str]:
        return sorted({entry.performer for entry in self.entries if entry.other("paper_twenty") == "1"})

    @cached_property
    def validation(self) -> Labelled:
        return _read(filter(is_held_out, self.entries))

    @cached_property
    def second(self) -> Labelled:
        """The validation solos in the other transcription."""
        return _read(replace(entry, path=entry.versions[0]) for _, entry in self.validation if entry.versions)

    @cached_property
    def excerpts(self) -> Labelled:
        return _read(read_corpus(self.folder / "excerpts/excerpts.csv", limits=DEFAULT_LIMITS))

    @cached_property
    def uris(self) -> dict[str, str]:
        entries = read_corpus(self.folder / "pijama", limits=DEFAULT_LIMITS)
        return {entry.performer: entry.uri for entry in entries if entry.uri}


def _read(entries: Iterable[Entry]) -> Labelled:
    return [(read_recording(e.path.read_bytes(), start=e.start, end=e.end).struck, e) for e in entries]


def complete_manifest(model: PerformerModel, reference: Reference) -> Manifest:
    manifest = model.folder.manifest.model_copy(deep=True)
    card = manifest.card
    card.licence, card.credits, card.limits = LICENCE, CREDITS, [*card.limits, *LIMITS]
    card.figures[:0] = _figures(model, reference)
    for performer in manifest.performers:
        performer.uri = reference.uris.get(performer.name)
    return manifest


def _figures(model: PerformerModel, reference: Reference) -> list[Figure]:
    def accuracy(name: str, recordings: Labelled, *, among: Sequence[str], context: str = "") -> list[Figure]:
        chosen = [(n, e) for n, e in recordings if e.performer in among and context in ("", e.context)]
        return proportion(f"Accuracy, {name}", [o.right for o in outcomes(model, chosen, candidates=among)])

    def changed(change: Callable[[Performance], Performance]) -> Labelled:
        return [(change(notes), entry) for notes, entry in reference.validation if entry.context == "solo"]

    def sped(notes: Performance) -> Performance:
        return Performance(notes.onset / SEMITONE, notes.offset / SEMITONE, notes.pitch + 1, notes.velocity)

    def thinned(notes: Performance) -> Performance:
        return notes[np.random.default_rng(len(notes)).random(len(notes)) >= 0.05]

    twenty, everyone = reference.twenty, model.performers
    return [
        *accuracy("the paper's twenty, validation", reference.validation, among=twenty),
        *accuracy("the paper's twenty, 30 s solo excerpts", reference.excerpts, among=twenty, context="solo"),
        *accuracy("the paper's twenty, 30 s trio excerpts", reference.excerpts, among=twenty, context="trio"),
        *accuracy("validation trios", reference.validation, among=everyone, context="trio"),
        *accuracy("validation solos", reference.validation, among=everyone, context="solo"),
        *accuracy("validation solos by the other transcriber", reference.second, among=everyone),
        *accuracy("validation solos on a tape a semitone fast", changed(sped), among=everyone),
        *accuracy("validation solos with 5% of the notes missing", changed(thinned), among=everyone),
    ]
