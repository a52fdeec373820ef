"""The end of every recipe: write the model, check it as it will be served, and measure it."""

import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.model import COMPANIONS, USAGE, PerformerModel
from pianoprint.corpus.entry import Entry, Labelled
from pianoprint.evaluation.fingerprints import Fingerprints
from pianoprint.evaluation.learned import LEARNED
from pianoprint.evaluation.scoring import Outcome
from pianoprint.features.usage import count_usage
from pianoprint.models.calibration import Calibration
from pianoprint.models.folder import array_bytes, write_model
from pianoprint.models.high import PRECISION_FIGURE, STRANGERS_FIGURE
from pianoprint.models.manifest import Card, Figure, Manifest, Performer
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording
from pianoprint.scorers import Scorer
from pianoprint.scorers.companions import Companions
from pianoprint_workers.fitting.companions import enrol_companions, fit_companions
from pianoprint_workers.fitting.figures import proportion
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import Options
from pianoprint_workers.recipes.provenance import provenance_of
from pianoprint_workers.recipes.run import Run

TOLERANCE = 0.05  # of the scores' spread: weights are stored at reduced precision

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    dataset: Dataset
    kind: str
    files: Mapping[str, bytes]
    calibration: Calibration
    card: Card
    expected: Floats  # the trainer's scores for the first training recording; the stored model must agree
    base: PerformerModel | None = None  # whose networks it reuses
    inherited: list[Performer] = field(default_factory=list)  # these come before the dataset's performers


def save_model(run: Run, trained: Trained, *, recipe: str, options: Options, target: Path) -> None:
    run.report(0.95, "Checking the model")
    dataset, base = trained.dataset, trained.base
    files = dict(trained.files)
    if USAGE not in files:
        usage = count_usage(dataset.cleaned(), dataset.labels.tolist(), len(dataset.performers))
        files[USAGE] = array_bytes(usage.arrays())
    takes = (notes for recording in dataset.training for notes in (recording.notes, *recording.versions))
    files[LEARNED] = array_bytes(Fingerprints.of(takes).arrays())
    if companions := _companions(dataset, base if trained.inherited else None, options.seed):
        files[COMPANIONS] = array_bytes(companions.arrays())
    card = trained.card.model_copy(deep=True)
    if base:
        card.licence, card.credits = base.folder.manifest.card.licence, base.folder.manifest.card.credits
    manifest = Manifest(
        kind=trained.kind,
        performers=[*trained.inherited, *dataset.describe_performers()],
        calibration=trained.calibration,
        proven=base.proven if base and trained.inherited else 0,
        card=card,
        provenance=provenance_of(
            recipe, options, dataset.sha256, base=f"{base.name}@{base.version}" if base else None
        ),
    )
    draft = run.work / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    model = PerformerModel("draft", write_model(draft, manifest, files))
    error = np.abs(first_scores(model.scorer, dataset) - trained.expected).max()
    if not error <= TOLERANCE * np.ptp(trained.expected) + 1e-4:
        raise RuntimeError(f"The stored model's scores differ from the trained one's by {error:.3g}.")
    card.figures[:0] = _held_out_figures(model, dataset.held_out)
    for figure in card.figures:
        log.info("%s: %.3f of %d", figure.name, figure.value, figure.count)
    shutil.rmtree(draft)
    write_model(draft, manifest, files)
    draft.rename(target)


def _companions(dataset: Dataset, base: PerformerModel | None, seed: int) -> Companions | None:
    """What a model of any kind needs to say what each domain hears. The base's performers come first."""
    if base is None:
        return fit_companions([r.notes for r in dataset.training], dataset.labels, dataset.folds(seed))
    if not base.companions:
        return None
    distinct = list({r.original: place for place, r in enumerate(dataset.training)}.values())
    performances = [dataset.training[place].notes for place in distinct]
    return enrol_companions(base.companions, performances, dataset.labels[distinct])


def first_scores(scorer: Scorer, dataset: Dataset) -> Floats:
    """For the whole of the first training recording."""
    return np.asarray(scorer.score(Hearing.of(dataset.training[0].notes, scorer).together()[0])[0][0])


def outcomes(
    model: PerformerModel, recordings: Iterable[tuple[Performance, Entry]], *, candidates: Sequence[str] = ()
) -> list[Outcome]:
    """The model's answers, exactly as a user would get them."""
    return [
        Outcome.of(
            attribute_recording(Recording.of(notes), model, candidates=candidates), performer=entry.performer
        )
        for notes, entry in recordings
    ]


def _held_out_figures(model: PerformerModel, held_out: Sequence[Labelled]) -> list[Figure]:
    model.proven = len(model.performers)  # these figures are the test of whether it may give `high`
    everyone = outcomes(model, ((r.notes, r.entry) for r in held_out))
    heard = [outcome for outcome in everyone if outcome.performer in model.performers]
    strangers = [outcome for outcome in everyone if outcome.performer not in model.performers]
    where = "the corpus's held-out recordings"
    return [
        *proportion(f"Accuracy, {where}", [outcome.right for outcome in heard]),
        *proportion(f"Top-5 accuracy, {where}", [outcome.performer in outcome.ranking for outcome in heard]),
        *proportion(f"Share given high, {where}", [outcome.confidence == "high" for outcome in heard]),
        *proportion(f"{PRECISION_FIGURE}{where}", [o.right for o in heard if o.confidence == "high"]),
        *proportion(f"{STRANGERS_FIGURE} among {where}", [o.confidence == "high" for o in strangers]),
    ]
