"""Evaluating a model on a corpus."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import compress
from pathlib import Path

from pianoprint.attribution.answer import ModelVersion
from pianoprint.attribution.inputs import read_as_midi
from pianoprint.attribution.result import Result
from pianoprint.corpus.entry import Entry
from pianoprint.corpus.layouts import survey
from pianoprint.corpus.splits import choose_split
from pianoprint.errors import InputError
from pianoprint.evaluation.figures import Evaluation, Failure
from pianoprint.evaluation.learned import Learned
from pianoprint.evaluation.scoring import Outcome, summarise
from pianoprint.io.files import Source
from pianoprint.library.collection import Collection
from pianoprint.limits import Limits
from pianoprint.performance.recording import read_recording
from pianoprint.settings import Settings, read_settings
from pianoprint.store.registry import Registry


def evaluate(
    corpus: str | os.PathLike[str],
    *,
    model: str = "default",
    split: str | None = None,
    candidates: Sequence[str] = (),
    settings: Settings | None = None,
    progress: Callable[[Collection], Iterable[Result]] = iter,
) -> Evaluation:
    """Score a model on those of a corpus's recordings that it did not learn from.

    `progress` wraps the work, as tqdm does.
    """
    settings = settings or read_settings()
    found = survey(Path(corpus), limits=settings)
    entries, splits = choose_split(found.checked(), split)
    learned = Learned.of(model, Registry(settings.home))
    known = list(_recognised(entries, learned, settings))
    left_out = [entry.sources()[0].name for entry in compress(entries, known)]
    entries = [entry for entry, heard in zip(entries, known, strict=True) if not heard]
    sources = (entry.sources()[0] for entry in entries)
    collection = Collection(sources, model=model, candidates=candidates, top=5, settings=settings)
    outcomes, failures = [], []
    for entry, result in zip(entries, progress(collection), strict=True):
        if result.attribution is None:
            failures.append(Failure(file=result.file, error=str(result.error)))
        elif not result.attribution.ranking:
            failures.append(Failure(file=result.file, error=" ".join(result.attribution.reasons)))
        else:
            outcomes.append(Outcome.of(result.attribution, performer=entry.performer, context=entry.context))
    evaluation = summarise(outcomes, performers=collection.model.performers, candidates=collection.candidates)
    evaluation.model = ModelVersion(name=collection.model.name, version=collection.model.version)
    evaluation.corpus, evaluation.splits, evaluation.failures = os.fspath(corpus), splits, failures
    evaluation.left_out, evaluation.left_out_files = len(left_out), left_out
    evaluation.caveats = [*learned.gaps, *found.notes]
    return evaluation


def _recognised(entries: Sequence[Entry], learned: Learned, limits: Limits) -> Iterator[bool]:
    """For each entry, whether the model learned from any of its transcriptions."""

    def holds(source: Source, data: bytes | InputError) -> bool:
        # A file that cannot be read is reported when it is attributed.
        if isinstance(data, InputError):
            return False
        try:
            notes = read_recording(data, start=source.start, end=source.end, limits=limits).struck
        except InputError:
            return False
        return learned.holds(notes)

    files = read_as_midi((source for entry in entries for source in entry.sources()), limits=limits)
    for entry in entries:
        own = [next(files) for _ in entry.sources()]
        yield any(holds(*file) for file in own)
