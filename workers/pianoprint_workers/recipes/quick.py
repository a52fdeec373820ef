"""The `quick` recipe: ridge regression on counted habits and on what the base model's towers hear."""

import logging
from functools import partial

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.corpus.splits import folds
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.linear import CUES, Description
from pianoprint.scorers.notes import Listener, NotesScorer
from pianoprint.scorers.signatures import GALLERY, WHITENING, Signatures, tower_files
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.ridge import Emphasis, Ridge, choose_vocabulary, stacked
from pianoprint_workers.fitting.trials import Sample, Trials
from pianoprint_workers.fitting.validating import FOLDS, Mask, Scoring, Validation
from pianoprint_workers.fitting.whitening import gallery
from pianoprint_workers.recipes.dataset import Material
from pianoprint_workers.recipes.finishing import Trained
from pianoprint_workers.recipes.options import QuickOptions
from pianoprint_workers.recipes.run import Run

HABITS = 40_000
# In some corpora the performers differ most in what they play, and in others in how they play it.
EMPHASES = (Emphasis(1, 2, 1), Emphasis(1, 1, 2), Emphasis(3, 2, 1), Emphasis(1, 6, 2), Emphasis(1, 0.1, 4))

log = logging.getLogger(__name__)


def train(run: Run, options: QuickOptions) -> Trained:
    base, material = run.base(options.base), Material.read(run, only=options.performers)
    labels, performers = material.labels, len(material.performers)
    vocabulary = choose_vocabulary((r.notes for r in material.training), most=HABITS, touch=True)
    listener = Listener(Signatures.load(base.folder, 0), vocabulary)
    chance = np.random.default_rng(options.seed)
    heard, described = [], []
    for recording in run.counted(material.training, 0.15, 0.7, "Listening"):
        sample = Sample.of(recording.notes, listener, chance)
        heard.append(sample.heard)
        described.append(listener.describe(sample.evidence))
    wholes = stacked([Description(d.signature[:1], d.habits[:1]) for d in described])
    ridge = Ridge(wholes, vocabulary, labels, material.trio)

    def fit(emphasis: Emphasis, chosen: Mask) -> Scoring:
        linear = ridge.fit(chosen, emphasis, performers=performers)

        def score(place: int) -> tuple[Floats, Floats]:
            outputs = linear.outputs(described[place])
            return outputs[:, :-CUES], outputs[:, -CUES:]

        return score

    validation = Validation(labels, np.array(folds(material.training, FOLDS, options.seed)), heard)
    validated = {
        emphasis: validation.out_of_fold(partial(fit, emphasis))
        for emphasis in run.counted(EMPHASES, 0.7, 0.9, "Cross-validating")
    }
    emphasis = max(validated, key=lambda tried: _merit(validated[tried]))
    log.info("Cross-validation chose %s.", emphasis)
    everything = Trials.join([validated[emphasis], *validation.strangers(partial(fit, emphasis), chance)])
    calibration = calibrate(everything)
    run.report(
        0.92, "Calibrating", {"accuracy": float(validated[emphasis].right[validated[emphasis].whole].mean())}
    )

    linear = ridge.fit(np.ones(len(labels), np.bool_), emphasis, performers=performers)
    scorer = NotesScorer(
        listener.signatures, vocabulary, linear, {}, np.zeros((1, heard[0].shape[1]), np.float32)
    )
    arrays = {**scorer.arrays(), GALLERY: gallery(wholes.signature, labels, performers)}
    borrowed = (WHITENING, *tower_files(base.folder).values())
    return Trained(
        material,
        "notes",
        {name: array_bytes(part) for name, part in arrays.items()}
        | {f: base.folder.read(f) for f in borrowed},
        calibration,
        Card(
            description=f"{performers} performers, learned from {len(labels)} recordings.",
            figures=trial_figures(everything, calibration, "cross-validation"),
            limits=[
                *material.limits(),
                f"The same folds chose among {len(EMPHASES)} settings and fitted the confidence, so their "
                "figures are slightly optimistic. They mean nothing for recordings that the base model was "
                "trained on.",
                *validation.limits(),
            ],
        ),
        probe=(material.training[0].notes, linear.outputs(described[0])[0, :-CUES]),
        base=base,
    )


def _merit(trials: Trials) -> float:
    """Like accuracy, but smooth, so that a small corpus does not choose by one recording more or less."""
    known = trials[trials.known & trials.whole]
    rows, others = np.arange(len(known.truth)), known.scores.copy()
    others[rows, known.truth] = -np.inf
    lead = known.scores[rows, known.truth] - others.max(axis=1)
    return float(np.tanh(lead / 0.1).mean())
