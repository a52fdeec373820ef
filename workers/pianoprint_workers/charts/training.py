"""Training the transformer: transpositions, masking, and a loss that passes over missing labels."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianoprint.charts.changes import FAMILIES
from pianoprint.charts.tokens import CHORD, COLUMNS, FAMILY, MASKED, OPENS, PRESENT, ROOT, STEP, tokens
from pianoprint_workers.charts.dataset import ChartDataset
from pianoprint_workers.charts.network import ChartNetwork, Preset
from pianoprint_workers.training.loop import Progress, Schedule, best_device, optimise

FEWEST_STEPS = 200  # a few dozen charts make an epoch of a step or two
# There are so many composers that their loss, left whole, teaches the encoder the charts by heart.
LOSS_WEIGHTS = {"composer": 0.5, "year": 3.0, "form": 0.5, "genre": 0.5}


@dataclass(frozen=True)
class Plan:
    preset: Preset
    steps: int = 0  # 0 means the preset's epochs
    masking: float = 0.25
    seed: int = 0
    # The paper's protocol: the key is in the input, and the transposition on C is kept for scoring.
    as_in_paper: bool = False

    def steps_for(self, charts: int) -> int:
        return self.steps or max(
            FEWEST_STEPS, round(self.preset.epochs * math.ceil(charts / self.preset.batch))
        )


def with_key(rows: Tensor, keys: Tensor) -> Tensor:
    stated = functional.one_hot(keys + 1, 25)[:, None, 1:] * rows[..., PRESENT, None]
    return torch.cat([rows, stated], dim=2)


def _batches(lengths: Tensor, size: int) -> Iterator[Tensor]:
    """Charts of about one length go together, so that little of a batch is padding."""
    while True:
        order = (lengths * (1 + 0.3 * torch.rand(len(lengths)))).argsort()
        batches = order.tensor_split(math.ceil(len(lengths) / size))
        yield from (batches[place] for place in torch.randperm(len(batches)))


def masked(rows: Tensor, share: float) -> tuple[Tensor, Tensor]:
    """The tokens with that share of their chords hidden, and which those are."""
    hidden = (torch.rand(rows.shape[:2]) < share) & (rows[..., PRESENT] > 0)
    rows = rows.clone()
    rows[..., CHORD] *= ~hidden[..., None]
    # The step to the next chord would give the hidden root away. After the last chord comes the first.
    follows = hidden.roll(1, dims=1)
    follows[:, 0] = hidden[torch.arange(len(rows)), rows[..., PRESENT].sum(dim=1).long() - 1]
    rows[..., STEP] *= ~follows[..., None]
    rows[..., MASKED] = hidden
    return rows, hidden


def train_network(
    dataset: ChartDataset,
    plan: Plan,
    *,
    checkpoint: Path | None = None,
    progress: Progress = lambda step, loss: None,
) -> ChartNetwork:
    torch.manual_seed(plan.seed)
    device = best_device()
    columns = COLUMNS + 24 * plan.as_in_paper
    network = ChartNetwork(plan.preset, dataset.layout.outputs, columns=columns).to(device)
    versions = [[torch.from_numpy(tokens(changes)) for changes in version] for version in dataset.versions]
    targets = {head: torch.from_numpy(dataset.targets[head]) for head in dataset.layout.outputs}
    batches = _batches(torch.tensor([len(rows) for rows in versions[0]]), plan.preset.batch)

    def loss_of_batch() -> Tensor:
        chosen = next(batches)
        count = len(chosen)
        version = torch.randint(1, len(versions), (count,)) * (torch.rand(count) < 0.3)
        rows = nn.utils.rnn.pad_sequence(
            [versions[v][chart] for v, chart in zip(version.tolist(), chosen.tolist(), strict=True)],
            batch_first=True,
        )
        rows[..., OPENS] *= torch.rand(count, 1) < 0.5  # typed charts seldom mark their sections
        up = torch.randint(int(plan.as_in_paper), 12, (count,))
        source = (torch.arange(12) - up[:, None, None]) % 12
        rows[..., ROOT] = rows[..., ROOT].gather(2, source.expand(-1, rows.shape[1], -1))
        truth = {head: labels[chosen] for head, labels in targets.items()}
        if (keys := truth.get("tonality")) is not None:
            truth["tonality"] = torch.where(keys < 0, keys, keys // 12 * 12 + (keys + up) % 12)
        if plan.as_in_paper:
            rows = with_key(rows, truth["tonality"])
        chords = rows[..., ROOT].argmax(dim=2) * FAMILIES + rows[..., FAMILY].argmax(dim=2)
        rows, hidden = masked(rows, plan.masking)
        rows = rows.to(device)
        states = network.encode(rows)
        loss = _mean_entropy(network.unmasking(states[hidden.to(device)]), chords[hidden].to(device))
        for head, scores in network.judge(rows, states)[0].items():
            measure = _mean_distance if head == "year" else _mean_entropy
            loss = loss + LOSS_WEIGHTS.get(head, 1.0) * measure(scores, truth[head].to(device))
        return loss

    schedule = Schedule(plan.steps_for(len(dataset)), rate=plan.preset.rate, method="adamw")
    optimise(network, loss_of_batch, schedule, checkpoint=checkpoint, progress=progress)
    return network.cpu()


def _mean_entropy(scores: Tensor, labels: Tensor) -> Tensor:
    total = functional.cross_entropy(scores, labels, ignore_index=-1, reduction="sum")
    return total / (labels >= 0).sum().clamp(min=1)


def _mean_distance(scores: Tensor, years: Tensor) -> Tensor:
    known = ~years.isnan()
    return ((scores[:, 0] - years.nan_to_num().float()).abs() * known).sum() / known.sum().clamp(min=1)
