"""The accuracy of the three classifiers, and of the diatonic variant."""

import numpy as np

from pianoprint.evaluation.scoring import wilson
from pianoprint.reports.study import Block, Cell, Table, finding, method
from pianoprint_workers.fitting.bag.classifiers import NAMES, first_setting
from pianoprint_workers.fitting.bag.matrix import Bag
from pianoprint_workers.study.data import StudyData

VARIANTS = (("logistic", False), ("svm", False), ("forest", False), ("logistic", True))  # and if diatonic
COSTS = {"logistic": 1, "svm": 5, "forest": 20}  # the slower a classifier, the fewer its trials
HEADER = [
    "classifier",
    "setting",
    "features",
    "trials",
    "cross-validated",
    "accuracy",
    "95% from",
    "to",
    "top 5",
]


def analyse(study: StudyData) -> list[Block]:
    labels, truth = study.labels_of(study.training), study.labels_of(study.held_out)
    rows: list[list[Cell]] = []
    accuracies = {}
    for done, (classifier, diatonic) in enumerate(VARIANTS):
        study.progress(done / len(VARIANTS))
        bag = Bag((r.notes for r in study.training), diatonic=True) if diatonic else study.training_bag
        trials = max(1, study.trials // COSTS[classifier])
        first = first_setting(classifier, study.options.seed)
        setting, validated = study.searched(classifier + "-diatonic" * diatonic, bag, first, trials)
        scores = setting.fit(bag, labels).scores(study.weighed_held_out(bag))
        found = np.argsort(-scores, axis=1, kind="stable") == truth[:, None]
        name = NAMES[classifier] + ", in scale steps" * diatonic
        accuracies[name] = float(found[:, 0].mean())
        interval, top5 = wilson(int(found[:, 0].sum()), len(truth)), float(found[:, :5].any(axis=1).mean())
        rows.append([name, str(setting), len(bag.keys), trials, validated, accuracies[name], *interval, top5])
    best = max(accuracies, key=lambda name: accuracies[name])
    return [
        finding(
            f"From melodic patterns and voicings alone, the best classifier ({best}) names the pianist of "
            f"{accuracies[best]:.1%} of the {len(truth):,} held-out recordings. Always naming the commonest "
            f"pianist would get {np.mean(truth == np.bincount(labels).argmax()):.1%}."
        ),
        Table(header=HEADER, rows=rows, words=2, file="classifiers.csv"),
        method(
            "Each setting is the best of a random search, by cross-validation on the training recordings "
            "with albums kept whole. The search is shorter than the paper's 1,000 trials, since each "
            "trial here fits five folds. Held-out recordings that share an album with training ones are "
            "easier than those folds."
        ),
    ]
