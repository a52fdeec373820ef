"""Evaluating a model on a corpus."""

import os
from collections.abc import Callable, Iterable, Sequence

from pianoprint.attribution.answer import ModelVersion
from pianoprint.collection import Collection, Result
from pianoprint.corpus import read_corpus
from pianoprint.corpus.splits import choose_split
from pianoprint.evaluation.figures import Evaluation, Failure
from pianoprint.evaluation.scoring import Outcome, summarise
from pianoprint.settings import Settings, read_settings


def evaluate(
    corpus: str | os.PathLike[str],
    *,
    model: str = "default",
    split: str | None = None,
    candidates: Sequence[str] = (),
    settings: Settings | None = None,
    progress: Callable[[Collection], Iterable[Result]] = iter,
) -> Evaluation:
    """Attribute a corpus's recordings and score the answers. `progress` wraps the work, as tqdm does."""
    settings = settings or read_settings()
    entries, splits = choose_split(read_corpus(corpus, limits=settings), split)
    sources = (entry.sources()[0] for entry in entries)
    collection = Collection(sources, model=model, candidates=candidates, top=5, settings=settings)
    outcomes, failures = [], []
    for entry, result in zip(entries, progress(collection), strict=True):
        if result.attribution is None:
            failures.append(Failure(file=result.file, error=str(result.error)))
        else:
            outcomes.append(Outcome.of(result.attribution, performer=entry.performer, context=entry.context))
    evaluation = summarise(outcomes, performers=collection.model.performers, candidates=collection.candidates)
    evaluation.model = ModelVersion(name=collection.model.name, version=collection.model.version)
    evaluation.corpus, evaluation.splits, evaluation.failures = os.fspath(corpus), splits, failures
    return evaluation
