"""The recipes on piano rolls: train in two stages, calibrate on the first, and export the second."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import log_softmax
from torch import nn

from pianoprint.models.high import IMITATED
from pianoprint.models.manifest import Card, Figure
from pianoprint.performance.notes import Performance
from pianoprint.scorers import Scorer
from pianoprint.scorers.multi_input import BRANCHES, FUSION, MASKS, DomainRollScorer
from pianoprint.scorers.rolls import MOST_NOTES, NETWORK, Network, RollScorer, clips
from pianoprint_workers.fitting.calibrating import calibrate
from pianoprint_workers.fitting.figures import trial_figures
from pianoprint_workers.fitting.trials import STRANGER, Sample, Trials
from pianoprint_workers.fitting.validating import NO_STRANGERS
from pianoprint_workers.networks.domains import MultiInput
from pianoprint_workers.networks.export import export
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.options import CrnnOptions, MultiInputOptions, ResNetOptions
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.recipes.saving import Trained, first_scores
from pianoprint_workers.training.loop import best_device
from pianoprint_workers.training.roll_plan import RollPlan
from pianoprint_workers.training.rolls import STAGES, Stage, train_stages

log = logging.getLogger(__name__)


def train(run: Run, options: ResNetOptions | CrnnOptions | MultiInputOptions) -> Trained:
    network, domains = options.network, isinstance(options, MultiInputOptions)
    plan = RollPlan(network, domains, **options.model_dump(exclude={"performers", "network"}))
    if network != "compact" and best_device().type == "cpu" and not (plan.steps or plan.minutes):
        log.warning(
            "With no GPU, %g epochs of %s may take weeks. The option minutes sets a limit.",
            plan.epochs,
            network,
        )
    dataset = Dataset.read(run, only=options.performers)

    def report(stage: str, done: float, epochs: float, loss: float) -> None:
        progress = 0.1 + 0.7 * (list(STAGES).index(stage) + done) / len(STAGES)
        run.report(progress, f"Training ({stage})", {"loss": loss})

    stages = rehearsal, final = train_stages(dataset.pack(), dataset.performers, plan, run.work, report)
    trials = _rehearse(run, dataset, rehearsal, options.seed)
    strangers = [_as_strangers(trials)] if len(dataset.performers) > 2 else []
    trials = Trials.join([trials, *strangers])
    calibration = calibrate(trials)

    run.report(0.9, "Exporting")
    expected = first_scores(in_torch(final.network), dataset)
    count, rolls = len(dataset.training), "each domain's roll" if domains else "piano rolls"
    card = Card(
        description=f"{len(dataset.performers)} performers, learned from {count} recordings by "
        f"a {network} network on {rolls}. Trained on {final.device}.",
        figures=[
            *trial_figures(trials, calibration, "albums left out of the rehearsal"),
            Figure(name="Epochs of training", value=round(sum(s.epochs for s in stages), 2), count=count),
            Figure(
                name="Minutes of training", value=round(sum(s.seconds for s in stages) / 60, 2), count=count
            ),
        ],
        limits=[
            *dataset.limits(),
            "Figures for albums left out are those of the rehearsal, on the recordings that its confidence "
            "was fitted to. The final model has also learned from them.",
            f"{IMITATED} Strangers were imitated by striking the true performer from the "
            "answer, so a real one may get more confidence than the figures say."
            if strangers
            else NO_STRANGERS,
        ],
    )
    kind = "multi-input" if domains else "rolls"
    files = graphs(final.network, dataset.training[0].notes)
    return Trained(dataset, kind, files, calibration, card, expected)


def _rehearse(run: Run, dataset: Dataset, rehearsal: Stage, seed: int) -> Trials:
    scorer, rng, heard = in_torch(rehearsal.network), np.random.default_rng(seed), set(rehearsal.recordings)
    unheard, trials = [r for r in dataset.training if r.recording not in heard], []
    for recording in run.counted(unheard, 0.8, 0.9, "Calibrating on the rehearsal"):
        sample = Sample.of(recording.notes, scorer, rng)
        label = dataset.performers.index(recording.entry.performer)
        trials.append(Trials.of(sample.conditions, scorer.score(sample.evidence), label))
    return Trials.join(trials)


def _as_strangers(trials: Trials) -> Trials:
    """The same trials without the performer among the answers. Training without each would cost too much."""
    others = np.where(np.arange(trials.scores.shape[1]) == trials.truth[:, None], -np.inf, trials.scores)
    return replace(trials, scores=log_softmax(others, axis=1), truth=np.full_like(trials.truth, STRANGER))


def in_torch(network: nn.Module) -> Scorer:
    """The scorer that will be served, around a network that has not been exported."""
    device = best_device()
    network.to(device).eval()

    def as_graph(part: nn.Module) -> Network:
        @torch.no_grad()
        def run(**inputs: NDArray[Any]) -> NDArray[Any]:
            tensors = (torch.as_tensor(array, device=device) for array in inputs.values())
            return np.asarray(part(*tensors).cpu().numpy())

        return run

    if isinstance(network, MultiInput):
        return DomainRollScorer(as_graph(network.branches), as_graph(network.fusion))
    return RollScorer(as_graph(network))


def graphs(network: nn.Module, example: Performance) -> dict[str, bytes]:
    notes = max((clip.notes for clip in clips(example)), key=np.size)
    # Tracing would take a length of one for a constant.
    examples = [{"notes": notes if notes.shape[1] > 1 else notes.repeat(2, axis=1)}, {"notes": notes[:, :1]}]
    free = {"notes": {1: torch.export.Dim("notes", min=1, max=MOST_NOTES)}}
    if not isinstance(network, MultiInput):
        return {NETWORK: export(network, examples, free)}
    return {
        BRANCHES: export(network.branches, examples, free),
        FUSION: fusion_graph(network.fusion, network.branches.width),
    }


def fusion_graph(fusion: nn.Module, width: int) -> bytes:
    branches = np.random.default_rng(0).random((*MASKS.shape, width), np.float32)
    examples = [{"branches": branches[first:], "mask": MASKS[first:]} for first in (0, -1)]
    rows = {0: torch.export.Dim("rows")}
    return export(fusion, examples, {"branches": rows, "mask": rows})
