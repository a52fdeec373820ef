"""The `multi-input` recipe. Its branches read piano rolls or, calibrated by cross-validation, habits."""

from types import SimpleNamespace

import numpy as np
import torch

from pianoprint.models.folder import array_bytes
from pianoprint.models.manifest import Card
from pianoprint.scorers.multi_input import BRANCHES, FUSION, VOCABULARY, habit_inputs
from pianoprint.scorers.rolls import without_cues
from pianoprint_workers.fitting.branches import BranchRidge, domain_vocabulary
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.validating import Mask, Scoring
from pianoprint_workers.networks.domains import HabitBranches, Sum
from pianoprint_workers.networks.export import export
from pianoprint_workers.recipes import rolls
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import MultiInputOptions
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.recipes.saving import Trained


def train(run: Run, options: MultiInputOptions) -> Trained:
    if options.network != "habits":
        return rolls.train(run, options)
    dataset = Dataset.read(run, only=options.performers)
    labels, performers = dataset.labels, len(dataset.performers)
    run.report(0.15, "Counting habits")
    vocabulary, domains = domain_vocabulary([recording.notes for recording in dataset.training])
    takes = [take for recording in dataset.training for take in (recording.notes, *recording.versions)]
    source = np.repeat(np.arange(len(labels)), [1 + len(r.versions) for r in dataset.training])
    ridge, recordings = BranchRidge(takes, labels[source], vocabulary, domains), np.bincount(labels)
    counter = SimpleNamespace(listen=vocabulary.count)
    validation = dataset.validation(run, counter, vocabulary.weigh, seed=options.seed, progress=(0.4, 0.7))

    def fit(chosen: Mask) -> Scoring:
        weights = ridge.fit(chosen[source], recordings)
        return lambda weighed: without_cues(weighed @ weights)

    run.report(0.7, "Cross-validating")
    tried = validation.with_strangers(fit, validation.out_of_fold(fit))
    calibration = calibrate(tried)

    run.report(0.9, "Exporting")
    weights, found = ridge.fit(np.ones(len(takes), np.bool_), recordings), {0: torch.export.Dim("found")}
    branches = HabitBranches(torch.from_numpy(weights), torch.from_numpy(domains))
    examples = habit_inputs(max(validation.inputs, key=lambda rows: rows.nnz))
    files = {
        BRANCHES: export(branches, examples, {"habits": found, "amounts": found}),
        FUSION: rolls.fusion_graph(Sum(), performers),
        VOCABULARY: array_bytes({"columns": vocabulary.columns, "rarity": vocabulary.rarity}),
    }
    card = Card(
        description=f"{performers} performers, learned from {len(labels)} recordings by a branch for each of "
        "melody, harmony, rhythm and dynamics, over counted habits.",
        figures=trial_figures(tried, calibration, "cross-validation"),
        limits=[
            *dataset.limits(),
            "The confidence was fitted to the same folds that its figures come from.",
            "The branches were fitted together, so one heard alone does worse than if fitted alone.",
            *validation.limits(),
        ],
    )
    return Trained(dataset, "multi-input", files, calibration, card, (validation.inputs[0] @ weights)[0])
