"""The `quick` recipe: ridge regression on counted habits and on what the base model's towers hear."""

import logging
from functools import partial

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.linear import CUES, Description
from pianoprint.scorers.notes import Listener, NotesScorer
from pianoprint.scorers.signatures import GALLERY, WHITENING, Signatures, tower_files
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.ridge import Emphasis, Ridge, choose_vocabulary, stacked
from pianoprint_workers.fitting.trials import Trials
from pianoprint_workers.fitting.validating import Mask, Scoring
from pianoprint_workers.fitting.whitening import gallery
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import QuickOptions
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.recipes.saving import Trained

HABITS = 40_000
# In some corpora the performers differ most in what they play, and in others in how they play it.
EMPHASES = (Emphasis(1, 2, 1), Emphasis(1, 1, 2), Emphasis(3, 2, 1), Emphasis(1, 6, 2), Emphasis(1, 0.1, 4))

log = logging.getLogger(__name__)


def train(run: Run, options: QuickOptions) -> Trained:
    base, dataset = run.base(options.base), Dataset.read(run, only=options.performers)
    labels, performers = dataset.labels, len(dataset.performers)
    vocabulary = choose_vocabulary((r.notes for r in dataset.training), most=HABITS, touch=True)
    listener = Listener(Signatures.load(base.folder, 0), vocabulary)
    validation = dataset.validation(run, listener, listener.describe, seed=options.seed, progress=(0.15, 0.7))
    wholes = stacked([Description(d.signature[:1], d.habits[:1]) for d in validation.inputs])
    ridge = Ridge(wholes, vocabulary, labels, dataset.trio)

    def fit(emphasis: Emphasis, chosen: Mask) -> Scoring:
        linear = ridge.fit(chosen, emphasis, performers=performers)

        def score(described: Description) -> tuple[Floats, Floats]:
            outputs = linear.outputs(described)
            return outputs[:, :-CUES], outputs[:, -CUES:]

        return score

    validated = {
        emphasis: validation.out_of_fold(partial(fit, emphasis))
        for emphasis in run.counted(EMPHASES, 0.7, 0.9, "Cross-validating")
    }
    emphasis = max(validated, key=lambda tried: _merit(validated[tried]))
    log.info("Cross-validation chose %s.", emphasis)
    everything = validation.with_strangers(partial(fit, emphasis), best := validated[emphasis])
    calibration = calibrate(everything)
    run.report(0.92, "Calibrating", {"accuracy": float(best.right[best.whole].mean())})

    linear = ridge.fit(np.ones(len(labels), np.bool_), emphasis, performers=performers)
    mix = np.zeros((1, everything.conditions.shape[1]), np.float32)
    scorer = NotesScorer(listener.signatures, vocabulary, linear, {}, mix)
    arrays = {**scorer.arrays(), GALLERY: gallery(wholes.signature, labels, performers)}
    files = {name: array_bytes(part) for name, part in arrays.items()}
    files |= {name: base.folder.read(name) for name in (WHITENING, *tower_files(base.folder).values())}
    card = Card(
        description=f"{performers} performers, learned from {len(labels)} recordings.",
        figures=trial_figures(everything, calibration, "cross-validation"),
        limits=[
            *dataset.limits(),
            f"The same folds chose among {len(EMPHASES)} settings and fitted the confidence, so their "
            "figures are slightly optimistic. They mean nothing for recordings that the base model was "
            "trained on.",
            *validation.limits(),
        ],
    )
    expected = linear.outputs(validation.inputs[0])[0, :-CUES]
    return Trained(dataset, "notes", files, calibration, card, expected, base)


def _merit(trials: Trials) -> float:
    """Like accuracy, but smooth, so that a small corpus does not choose by one recording more or less."""
    known = trials[trials.known & trials.whole]
    rows, others = np.arange(len(known.truth)), known.scores.copy()
    others[rows, known.truth] = -np.inf
    lead = known.scores[rows, known.truth] - others.max(axis=1)
    return float(np.tanh(lead / 0.1).mean())
