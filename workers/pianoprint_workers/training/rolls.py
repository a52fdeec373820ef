"""Trains a network on piano rolls: a rehearsal that leaves some albums out, and then a stage on all of them.

On a machine with only torch and NumPy, this does the long part of the `resnet`, `crnn` or `multi-input`
recipe ahead of it. The recipe takes up the weights when it has the same folder and the same options.

    python -m pianoprint_workers.training.rolls WORK --network resnet50 --minutes 8
    python -m pianoprint_workers.training.rolls WORK --network resnet18 --domains --minutes 8
"""

import argparse
import logging
import math
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianoprint.errors import InputError
from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint_workers.networks.compact import Compact
from pianoprint_workers.networks.crnn import Crnn
from pianoprint_workers.networks.domains import Fusion, MultiInput, RollBranches
from pianoprint_workers.networks.resnet import ResNet
from pianoprint_workers.networks.rolls import SECONDS, SLOTS, piano_roll
from pianoprint_workers.training.clips import Clips
from pianoprint_workers.training.holdout import NONE_SPARE, hold_out
from pianoprint_workers.training.loop import Schedule, best_device, optimise, save
from pianoprint_workers.training.packed import PackedCorpus
from pianoprint_workers.training.roll_plan import NETWORKS, RollPlan

FORMAT_VERSION = 1
STAGES = {"rehearsal": 0.5, "final": 0.5}  # each one's share of the epochs, steps and minutes
COMPACT_SECONDS = 12.0  # many short clips teach more than a few long ones, for the same arithmetic
Report = Callable[[str, float, float, float], None]  # stage, share of it done, its epochs so far, loss

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Stage:
    network: nn.Module  # notes (clips, notes, 4) to logits (clips, performers)
    recordings: list[str]  # those that it has learned from
    epochs: float
    seconds: float
    device: str


class Roll(nn.Module):
    def forward(self, notes: Tensor) -> Tensor:
        return piano_roll(notes)


def build(plan: RollPlan, performers: int) -> nn.Module:
    def body() -> ResNet | Crnn:
        return Crnn() if plan.network == "crnn" else ResNet(int(plan.network.removeprefix("resnet")))

    if plan.network == "compact":
        compact = Compact()
        return nn.Sequential(compact, nn.Linear(compact.width, performers))
    if plan.domains:
        branches = RollBranches(body)
        fusion = Fusion(branches.width, performers, pooling=plan.pooling, heads=plan.heads)
        return MultiInput(branches, fusion, plan.masking)
    whole = body()
    return nn.Sequential(Roll(), whole, nn.Linear(whole.width, performers))


def schedule_for(plan: RollPlan, in_epoch: float, share: float) -> Schedule:
    """The paper's optimiser for each of its networks."""
    steps = math.ceil(share * min(plan.epochs * in_epoch / plan.batch, plan.steps or math.inf))
    seconds = 60 * share * plan.minutes or math.inf
    if plan.network == "compact":
        return Schedule(steps, 6e-3, 0.1, "muon", seconds)
    if plan.domains or plan.network == "crnn":
        return Schedule(steps, 1e-4 if plan.domains else 1e-3, 0.0, "adam", seconds)
    return Schedule(steps, 0.01, 1e-4, "sgd", seconds)


def train_stages(
    corpus: PackedCorpus, performers: Sequence[str], plan: RollPlan, work: Path, report: Report
) -> list[Stage]:
    """The network after each stage. A stage whose weights are in `work` is not trained again."""
    own = [place for place, take in enumerate(corpus.takes) if take.performer in performers]
    roles = dict(zip(own, hold_out([corpus.takes[place] for place in own], seed=plan.seed), strict=True))
    unheard = [place for place in own if roles[place] == "album"]
    if not unheard:
        raise InputError(NONE_SPARE, "too-little-music")
    asked = {"format_version": FORMAT_VERSION, "performers": list(performers), **asdict(plan)}
    stages: list[Stage] = []
    for name in STAGES:
        torch.manual_seed(plan.seed + len(stages))
        network, weights = build(plan, len(performers)), work / f"{name}-rolls.pt"
        if not weights.exists():
            if stages:
                network.load_state_dict(stages[-1].network.state_dict())
            takes = own if stages else [place for place in own if roles[place] != "album"]
            checkpoint = weights.with_suffix(".checkpoint")
            stage = _fit(network, corpus, takes, performers, plan, checkpoint, name, report)
            save({**vars(stage), "network": network.state_dict(), "asked": asked}, weights)
            checkpoint.unlink()
            log.info(
                "The %s took %.1f epochs and %.0f s on %s.", name, stage.epochs, stage.seconds, stage.device
            )
            if not stages:
                first = [place for place in unheard if not corpus.takes[place].second]
                clips = Clips(corpus, first, performers, best_device(), seconds=SECONDS)
                whole, single = accuracy(network, clips, plan.batch)
                told = "Accuracy on albums left out: %.3f of %d recordings, %.3f of their clips."
                log.info(told, whole, len(first), single)
        saved = torch.load(weights, map_location="cpu", weights_only=True)
        _check_source(weights, saved.pop("asked"), asked, saved["recordings"], corpus)
        network.cpu().load_state_dict(saved.pop("network"))
        stages.append(Stage(network.eval(), **saved))
    return stages


def _check_source(
    weights: Path,
    was: dict[str, object],
    asked: dict[str, object],
    recordings: Collection[str],
    corpus: PackedCorpus,
) -> None:
    faults = [
        f"with {name} {was.get(name)}, not {value}" for name, value in asked.items() if was.get(name) != value
    ]
    if foreign := set(recordings) - {take.recording for take in corpus.takes}:
        faults.append(f"on {len(foreign)} recordings that are not among this corpus's training ones")
    if faults:
        raise InputError(f"{weights.name} was trained {faults[0]}. Match that, or delete it.", "bad-option")


def _fit(
    network: nn.Module,
    corpus: PackedCorpus,
    takes: Sequence[int],
    performers: Sequence[str],
    plan: RollPlan,
    checkpoint: Path,
    name: str,
    report: Report,
) -> Stage:
    device, compact = best_device(), [part for part in network.modules() if isinstance(part, Compact)]
    seconds = COMPACT_SECONDS if compact else SECONDS
    clips = Clips(
        corpus, takes, performers, device, seconds=seconds, augment=plan.augment, coarsened=plan.coarsened
    )
    network.to(device)
    if not compact:
        network.to(memory_format=torch.channels_last)  # type: ignore[call-overload]
    schedule, began = schedule_for(plan, clips.in_epoch, STAGES[name]), time.monotonic()

    def loss_of_batch() -> Tensor:
        notes, performer = clips.draw(plan.batch)
        return functional.cross_entropy(
            network(notes).float(), performer, label_smoothing=0.1 * bool(compact)
        )

    def progress(step: int, loss: float) -> None:
        done = min(1.0, schedule.share(step, time.monotonic() - began))
        report(name, done, step * plan.batch / clips.in_epoch, loss)

    for part in compact:
        part.slots = round(seconds / ONSET_GRID)
    steps, spent = optimise(network, loss_of_batch, schedule, checkpoint=checkpoint, progress=progress)
    for part in compact:
        part.slots = SLOTS
    recordings = sorted({corpus.takes[place].recording for place in takes})
    machine = torch.cuda.get_device_name() if device.type == "cuda" else "the CPU"
    return Stage(network, recordings, steps * plan.batch / clips.in_epoch, spent, machine)


@torch.no_grad()
def accuracy(network: nn.Module, clips: Clips, batch: int) -> tuple[float, float]:
    """For whole takes, by their clips' mean probabilities, and for single clips."""
    device = clips.label.device
    with torch.autocast(device.type, torch.bfloat16, enabled=device.type == "cuda"):
        logits = [
            network(clips.notes(some))
            for some in torch.split(torch.arange(len(clips.label), device=device), batch)
        ]
    probabilities = torch.cat(logits).float().softmax(dim=1)
    right = [
        (probabilities[own].mean(dim=0).argmax() == clips.label[own][0]).item()
        for own in clips.take == clips.take.unique()[:, None]
    ]
    return sum(right) / len(right), float((probabilities.argmax(dim=1) == clips.label).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("work", type=Path, help="the folder that holds corpus.npz, and gets the weights")
    parser.add_argument("--performers", nargs="+", help="by default, everyone in corpus.npz")
    choices = {"network": NETWORKS, "pooling": ("mean", "max")}
    for field in fields(RollPlan):
        option, default = f"--{field.name}", field.default
        if isinstance(default, bool):
            parser.add_argument(option, action=argparse.BooleanOptionalAction, default=default)
        else:
            parser.add_argument(option, type=type(default), default=default, choices=choices.get(field.name))
    asked = vars(parser.parse_args())
    work, only = asked.pop("work"), asked.pop("performers")
    corpus = PackedCorpus.load(work / "corpus.npz")
    everyone = {take.performer for take in corpus.takes}
    if unknown := sorted(set(only or ()) - everyone):
        parser.error(f'corpus.npz has no performer "{unknown[0]}"')
    logging.basicConfig(format="%(asctime)s %(message)s", level=logging.INFO)

    def report(stage: str, done: float, epochs: float, loss: float) -> None:
        log.info("%s %3.0f%%, epoch %.2f, loss %.3f", stage, 100 * done, epochs, loss)

    try:
        train_stages(corpus, sorted(set(only or everyone)), RollPlan(**asked), work, report)
    except InputError as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
