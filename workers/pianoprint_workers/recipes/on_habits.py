"""The multi-input model whose branches read counted habits. It is calibrated by cross-validation."""

from types import SimpleNamespace

import numpy as np
import torch

from pianoprint.corpus.splits import folds
from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.multi_input import BRANCHES, FUSION, VOCABULARY, habit_inputs
from pianoprint.scorers.rolls import without_cues
from pianoprint_workers.fitting.branches import BranchRidge, domain_vocabulary
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.trials import Sample, Trials
from pianoprint_workers.fitting.validating import FOLDS, Mask, Scoring, Validation
from pianoprint_workers.networks.domains import HabitBranches, Sum
from pianoprint_workers.networks.export import export
from pianoprint_workers.recipes.dataset import Material
from pianoprint_workers.recipes.finishing import Trained
from pianoprint_workers.recipes.on_rolls import fusion_graph
from pianoprint_workers.recipes.options import TrainingOptions
from pianoprint_workers.recipes.run import Run


def train_on_habits(run: Run, options: TrainingOptions) -> Trained:
    material = Material.read(run, only=options.performers)
    labels, performers = material.labels, len(material.performers)
    run.report(0.15, "Counting habits")
    vocabulary, domains = domain_vocabulary([recording.notes for recording in material.training])
    takes = [take for recording in material.training for take in (recording.notes, *recording.versions)]
    source = np.repeat(
        np.arange(len(labels)), [1 + len(recording.versions) for recording in material.training]
    )
    ridge, recordings = BranchRidge(takes, labels[source], vocabulary, domains), np.bincount(labels)
    chance, counter = np.random.default_rng(options.seed), SimpleNamespace(listen=vocabulary.count)
    heard, weighed = [], []
    for recording in run.counted(material.training, 0.4, 0.7, "Listening"):
        sample = Sample.of(recording.notes, counter, chance)
        heard.append(sample.heard)
        weighed.append(vocabulary.weigh(sample.evidence))

    def fit(chosen: Mask) -> Scoring:
        weights = ridge.fit(chosen[source], recordings)
        return lambda place: without_cues(weighed[place] @ weights)

    run.report(0.7, "Cross-validating")
    validation = Validation(labels, np.array(folds(material.training, FOLDS, options.seed)), heard)
    tried = Trials.join([validation.out_of_fold(fit), *validation.strangers(fit, chance)])
    calibration = calibrate(tried)

    run.report(0.9, "Exporting")
    weights, found = ridge.fit(np.ones(len(takes), np.bool_), recordings), {0: torch.export.Dim("found")}
    branches = HabitBranches(torch.from_numpy(weights), torch.from_numpy(domains))
    examples = habit_inputs(max(weighed, key=lambda rows: rows.nnz))
    files = {
        BRANCHES: export(branches, examples, {"habits": found, "amounts": found}),
        FUSION: fusion_graph(Sum(), performers),
        VOCABULARY: array_bytes({"columns": vocabulary.columns, "rarity": vocabulary.rarity}),
    }
    card = Card(
        description=f"{performers} performers, learned from {len(labels)} recordings by a branch for each of "
        "melody, harmony, rhythm and dynamics, over counted habits.",
        figures=trial_figures(tried, calibration, "cross-validation"),
        limits=[
            *material.limits(),
            "The confidence was fitted to the same folds that its figures come from.",
            "The branches were fitted together, so one heard alone does worse than if fitted alone.",
            *validation.limits(),
        ],
    )
    return Trained(
        material,
        "multi-input",
        files,
        calibration,
        card,
        probe=(material.training[0].notes, (weighed[0] @ weights)[0]),
    )
