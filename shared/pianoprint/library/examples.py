"""A pattern or voicing in context, from a stored corpus that has the performer."""

import uuid
from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from pianoprint.attribution.model import PerformerModel
from pianoprint.cancellation import stop_if_cancelled
from pianoprint.corpus.entry import Entry
from pianoprint.corpus.layouts import survey
from pianoprint.corpus.report import printable
from pianoprint.errors import InputError, NotFoundError
from pianoprint.explanation.profile import Example, Examples
from pianoprint.features.melody import melodic_patterns
from pianoprint.features.occurrences import intervals, is_voicing
from pianoprint.features.voicings import voicings
from pianoprint.features.wording import key_words
from pianoprint.io.files import read_sources
from pianoprint.limits import Limits
from pianoprint.names import find_performer, find_performers, name_key
from pianoprint.performance.recording import read_recording
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora

MOST_EXAMPLES, MOST_FILES, MOST_BYTES = 4, 150, 4 * 2**20
BEFORE, AFTER, MOST_NOTES = 3.0, 2.0, 400  # seconds around an occurrence, and notes


def find_examples(model: PerformerModel, performer: str, key: int, *, settings: Settings) -> Examples:
    """At most one from each recording, so that they show the habit and not one tune."""
    name = model.performers[find_performers([performer], model.performers, model=model.name)[0]]
    if not 0 < key < 2**63 or model.usage.columns(np.array([key]))[0] < 0:
        raise NotFoundError(
            f'Model "{model.name}" has no pattern or voicing with the key {str(key)[:30]}. '
            "Take a key from one of its profiles or explanations.",
            "unknown-pattern",
        )
    corpora = Corpora(settings.home, settings)
    corpus = _corpus_with(corpora, name, model.folder.manifest.provenance.corpus_sha256)
    examples: list[Example] = []
    message = f"No stored corpus has recordings by {name}. Add one to hear this in context."
    if corpus:
        holder = f"examples-{uuid.uuid4().hex}"
        try:
            entries = _entries(corpora.pin(corpus, holder), Limits.model_validate(dict(settings)))
            own = [entry for entry in entries if name_key(entry.performer) == name_key(name)]
            examples, searched = _search(own[:MOST_FILES], key, settings)
        finally:
            corpora.release(holder)
        outcome = f"Found in {len(examples)}" if examples else "Not found in any"
        message = f'{outcome} of the {searched} recordings searched, of {len(own)} by {name} in "{corpus}".'
    return Examples(
        performer=name, key=key, words=key_words(key), corpus=corpus, examples=examples, message=message
    )


def _corpus_with(corpora: Corpora, name: str, trained_on: str) -> str | None:
    """The one that the model learned from, or else the one with most of the performer's music."""
    holding = []
    for summary in corpora.list():
        performers = corpora.describe(summary.name).performers
        if (place := find_performer(name, [performer.name for performer in performers])) is not None:
            holding.append((summary.sha256 == trained_on, performers[place].recordings, summary.name))
    return max(holding)[-1] if holding else None


@lru_cache(maxsize=2)
def _entries(zip: Path, limits: Limits) -> list[Entry]:
    """A stored zip never changes."""
    return survey(zip, limits=limits).entries


def _search(entries: Sequence[Entry], key: int, limits: Limits) -> tuple[list[Example], int]:
    """The examples, and how many recordings were searched."""
    examples: list[Example] = []
    searched = size = 0
    files = read_sources((entry.sources()[0] for entry in entries), limits=limits)
    for entry, (_, data) in zip(entries, files, strict=True):
        stop_if_cancelled()
        if len(examples) == MOST_EXAMPLES or size > MOST_BYTES:
            break
        if isinstance(data, InputError):
            continue
        size += len(data)
        try:
            notes = read_recording(data, start=entry.start, end=entry.end, limits=limits).performance
        except InputError:
            continue  # the corpus's own report names it
        searched += 1
        found = (voicings if is_voicing(key) else melodic_patterns)(notes)
        if len(places := np.flatnonzero(found.key == key)):
            place = places[len(places) // 2]  # not the opening, where the tune is not the player's own
            start, end, first = float(found.start[place]), float(found.end[place]), int(found.note[place])
            near = notes[max(0, first - MOST_NOTES // 2) : first + MOST_NOTES // 2]
            examples.append(
                Example(
                    title=printable(entry.title or entry.path.stem),
                    album=printable(entry.album),
                    start=round(start, 3),
                    end=round(end, 3),
                    pitches=[int(found.pitch[place]) + step for step in intervals(key)],
                    notes=near.between(start - BEFORE, end + AFTER).rows().round(3).tolist(),
                )
            )
    return examples, searched
