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
from pianoprint.corpus.entry import Entry
from pianoprint.corpus.importing import Labelled
from pianoprint.corpus.splits import folds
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
from pianoprint_workers.fitting.companions import enrol_companions, fit_companions
from pianoprint_workers.fitting.figures import proportion
from pianoprint_workers.fitting.validating import FOLDS
from pianoprint_workers.recipes.dataset import Material
from pianoprint_workers.recipes.options import Options
from pianoprint_workers.recipes.provenance import provenance_of
from pianoprint_workers.recipes.run import Run

TOLERANCE = 0.05  # of the scores' spread: weights are stored at reduced precision

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Trained:
    """`probe` is a performance with the scores that the trainer gives it; the stored model must agree."""

    material: Material
    kind: str
    files: Mapping[str, bytes]
    calibration: Calibration
    card: Card
    probe: tuple[Performance, Floats]
    base: PerformerModel | None = None  # whose networks it reuses
    inherited: list[Performer] = field(default_factory=list)  # these come before the material's performers


def finish(run: Run, trained: Trained, *, recipe: str, options: Options, target: Path) -> None:
    run.report(0.95, "Checking the model")
    material, base = trained.material, trained.base
    files = dict(trained.files)
    if USAGE not in files:
        usage = count_usage(material.cleaned(), material.labels.tolist(), len(material.performers))
        files[USAGE] = array_bytes(usage.arrays())
    takes = (notes for recording in material.training for notes in (recording.notes, *recording.versions))
    files[LEARNED] = array_bytes(Fingerprints.of(takes).arrays())
    if base and trained.inherited:
        files |= enrolled_companion_files(base, material)
    else:
        files |= companion_files(material, seed=options.seed)
    card = trained.card.model_copy(deep=True)
    if base:
        card.licence, card.credits = base.folder.manifest.card.licence, base.folder.manifest.card.credits
    manifest = Manifest(
        kind=trained.kind,
        performers=[*trained.inherited, *material.describe_performers()],
        calibration=trained.calibration,
        proven=base.proven if base and trained.inherited else 0,
        card=card,
        provenance=provenance_of(
            recipe, options, material.sha256, base=f"{base.name}@{base.version}" if base else None
        ),
    )
    draft = run.work / "draft"
    shutil.rmtree(draft, ignore_errors=True)
    model = PerformerModel("draft", write_model(draft, manifest, files))
    _check(model, *trained.probe)
    card.figures[:0] = _held_out_figures(model, material.held_out)
    for figure in card.figures:
        log.info("%s: %.3f of %d", figure.name, figure.value, figure.count)
    shutil.rmtree(draft)
    write_model(draft, manifest, files)
    draft.rename(target)


def companion_files(material: Material, *, seed: int = 0) -> dict[str, bytes]:
    """What a model of any kind needs to say what each domain hears."""
    fold = np.array(folds(material.training, FOLDS, seed))
    companions = fit_companions([r.notes for r in material.training], material.labels, fold)
    return {COMPANIONS: array_bytes(companions.arrays())}


def enrolled_companion_files(base: PerformerModel, material: Material) -> dict[str, bytes]:
    """The same for the base model's performers followed by the material's."""
    if not base.companions:
        return {}
    distinct = list({r.original: place for place, r in enumerate(material.training)}.values())
    performances = [material.training[place].notes for place in distinct]
    companions = enrol_companions(base.companions, performances, material.labels[distinct])
    return {COMPANIONS: array_bytes(companions.arrays())}


def _check(model: PerformerModel, performance: Performance, expected: Floats) -> None:
    [scores], _ = model.scorer.score(Hearing.of(performance, model.scorer).together()[0])
    error = np.abs(scores - expected).max()
    if not error <= TOLERANCE * np.ptp(expected) + 1e-4:
        raise RuntimeError(f"The stored model's scores differ from the trained one's by {error:.3g}.")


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
