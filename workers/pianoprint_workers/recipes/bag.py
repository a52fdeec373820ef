"""The `bag-of-features` recipe: the paper's classifiers on TF-IDF of melodic patterns and voicings."""

import logging

import numpy as np
from scipy import sparse

from pianoprint.corpus.splits import folds
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.bag import GRAPH, VOCABULARY, BagCounter
from pianoprint_workers.fitting.bag.classifiers import NAMES, first_setting
from pianoprint_workers.fitting.bag.graph import bag_graph
from pianoprint_workers.fitting.bag.matrix import Bag
from pianoprint_workers.fitting.bag.search import search
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.trials import Sample, Trials
from pianoprint_workers.fitting.validating import FOLDS, Mask, Scoring, Validation
from pianoprint_workers.recipes.dataset import Material
from pianoprint_workers.recipes.finishing import Trained
from pianoprint_workers.recipes.options import BagOptions
from pianoprint_workers.recipes.run import Run

log = logging.getLogger(__name__)


def train(run: Run, options: BagOptions) -> Trained:
    material = Material.read(run, only=options.performers)
    labels, fold = material.labels, np.array(folds(material.training, FOLDS, options.seed))
    bag = Bag(
        (r.notes for r in run.counted(material.training, 0.1, 0.2, "Counting")), diatonic=options.diatonic
    )
    setting, accuracy = search(
        bag,
        labels,
        fold,
        first_setting(options.classifier, options.seed),
        trials=options.trials,
        seed=options.seed,
        # The corpus may have changed since a crash.
        checkpoint=run.work / f"search-{material.sha256[:12]}.json",
        progress=lambda done: run.report(0.2 + 0.5 * done, "Searching"),
    )
    log.info("Cross-validation chose %s.", setting)

    counter, chance = BagCounter(bag.keys, bag.diatonic), np.random.default_rng(options.seed)
    heard, weighed = [], []
    for recording in run.counted(material.training, 0.7, 0.8, "Listening"):
        sample = Sample.of(recording.notes, counter, chance)
        heard.append(sample.heard)
        weighed.append(bag.weigh(sparse.csr_array(sample.evidence)))

    def fit(chosen: Mask) -> Scoring:
        fitted = setting.fit(bag, labels, chosen)
        return lambda place: (fitted.scores(weighed[place]), np.zeros((len(heard[place]), 2)))

    run.report(0.8, "Calibrating", {"accuracy": accuracy})
    validation = Validation(labels, fold, heard)
    trials = Trials.join([validation.out_of_fold(fit), *validation.strangers(fit, chance)])
    calibration = calibrate(trials)

    run.report(0.9, "Fitting")
    final = setting.fit_finally(bag, labels)
    return Trained(
        material,
        "bag-of-features",
        {
            GRAPH: bag_graph(bag, final),
            VOCABULARY: array_bytes({"keys": bag.keys, "diatonic": np.array(bag.diatonic)}),
        },
        calibration,
        Card(
            description=f"{len(material.performers)} performers, learned from {len(labels)} recordings by "
            f"{NAMES[options.classifier]} ({setting}) on {len(bag.keys):,} melodic patterns and voicings"
            f"{' in scale steps' * bag.diatonic}.",
            figures=trial_figures(trials, calibration, "cross-validation"),
            limits=[
                *material.limits(),
                f"The same folds chose among {options.trials} settings and fitted the confidence, and shared "
                "one vocabulary, so their figures are slightly optimistic.",
                "It hears only which notes are played. It cannot tell performers of one written piece apart, "
                "nor notice that music is unlike its corpus.",
                *validation.limits(),
            ],
        ),
        probe=(material.training[0].notes, final.scores(bag.weighed[:1])[0]),
    )
