"""The `bag-of-features` recipe: the paper's classifiers on TF-IDF of melodic patterns and voicings."""

import logging

import numpy as np

from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.bag import GRAPH, VOCABULARY, BagCounter
from pianoprint_workers.fitting.bag.classifiers import NAMES, first_setting
from pianoprint_workers.fitting.bag.graph import bag_graph
from pianoprint_workers.fitting.bag.matrix import Bag
from pianoprint_workers.fitting.bag.search import search
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.validating import Mask, Scoring
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import BagOptions
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.recipes.saving import Trained

log = logging.getLogger(__name__)


def train(run: Run, options: BagOptions) -> Trained:
    dataset = Dataset.read(run, only=options.performers)
    labels = dataset.labels
    bag = Bag(
        (r.notes for r in run.counted(dataset.training, 0.1, 0.2, "Counting")), diatonic=options.diatonic
    )
    setting, accuracy = search(
        bag,
        labels,
        dataset.folds(options.seed),
        first_setting(options.classifier, options.seed),
        trials=options.trials,
        seed=options.seed,
        # The corpus may have changed since a crash.
        checkpoint=run.work / f"search-{dataset.sha256[:12]}.json",
        progress=lambda done: run.report(0.2 + 0.5 * done, "Searching"),
    )
    log.info("Cross-validation chose %s.", setting)

    counter = BagCounter(bag.keys, bag.diatonic)
    validation = dataset.validation(run, counter, bag.weigh, seed=options.seed, progress=(0.7, 0.8))

    def fit(chosen: Mask) -> Scoring:
        fitted = setting.fit(bag, labels, chosen)
        return lambda weighed: (fitted.scores(weighed), np.zeros((weighed.shape[0], 2)))

    run.report(0.8, "Calibrating", {"accuracy": accuracy})
    trials = validation.with_strangers(fit, validation.out_of_fold(fit))
    calibration = calibrate(trials)

    run.report(0.9, "Fitting")
    final = setting.fit_finally(bag, labels)
    vocabulary = array_bytes({"keys": bag.keys, "diatonic": np.array(bag.diatonic)})
    files = {GRAPH: bag_graph(bag, final), VOCABULARY: vocabulary}
    card = Card(
        description=f"{len(dataset.performers)} performers, learned from {len(labels)} recordings by "
        f"{NAMES[options.classifier]} ({setting}) on {len(bag.keys):,} melodic patterns and voicings"
        f"{' in scale steps' * bag.diatonic}.",
        figures=trial_figures(trials, calibration, "cross-validation"),
        limits=[
            *dataset.limits(),
            f"The same folds chose among {options.trials} settings and fitted the confidence, and shared "
            "one vocabulary, so their figures are slightly optimistic.",
            "It hears only which notes are played. It cannot tell performers of one written piece apart, "
            "nor notice that music is unlike its corpus.",
            *validation.limits(),
        ],
    )
    return Trained(dataset, "bag-of-features", files, calibration, card, final.scores(bag.weighed[:1])[0])
