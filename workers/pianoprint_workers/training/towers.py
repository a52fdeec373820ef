"""Fitting a note tower to name performers."""

from dataclasses import dataclass, field
from pathlib import Path

import torch
from torch import Tensor
from torch.nn import functional

from pianoprint_workers.networks.tower import Shape, Tower
from pianoprint_workers.training.crops import Augmentation, Crops
from pianoprint_workers.training.loop import Progress, Schedule, optimise

SCALE = 24.0  # turns a cosine into a logit


@dataclass(frozen=True)
class TowerPlan:
    view: str
    schedule: Schedule
    shape: Shape = field(default_factory=Shape)
    augmentation: Augmentation = field(default_factory=Augmentation)
    batch: int = 256
    length: int = 384  # notes: about 40 seconds
    parts: int = 4  # each part of a crop must name the performer too, so that no one phrase can carry it
    margin: float = 0.1  # by which the right performer's cosine must win
    dropout: float = 0.1
    trait_dropout: float = 0.05


def similarities(tower: Tower, notes: Tensor, plan: TowerPlan) -> Tensor:
    """Cosines (batch, 1 + parts, performers) for each whole crop and then for its parts."""
    steps = tower(notes, trait_dropout=plan.trait_dropout * tower.training)
    parts = steps.unflatten(1, (plan.parts, -1)).mean(dim=2)
    pooled = torch.cat((parts.mean(dim=1, keepdim=True), parts), dim=1)
    return tower.similarity(functional.dropout(pooled, plan.dropout, tower.training))


def fit_tower(
    tower: Tower,
    crops: Crops,
    plan: TowerPlan,
    *,
    checkpoint: Path | None = None,
    progress: Progress = lambda step, loss: None,
) -> None:
    tower.to(crops.notes.device, memory_format=torch.channels_last)  # type: ignore[call-overload]

    def loss_of_batch() -> Tensor:
        notes, performer, log_prior = crops.draw(plan.batch, plan.length, plan.augmentation)
        cosine = similarities(tower, notes, plan)
        right = torch.zeros_like(log_prior).scatter_(1, performer[:, None], 1.0)[:, None]
        logits = SCALE * (cosine - plan.margin * right) + log_prior[:, None]
        loss = -(right * logits.log_softmax(dim=2)).sum(dim=2)
        return (loss[:, 0].mean() + loss[:, 1:].mean()) / 2

    optimise(tower, loss_of_batch, plan.schedule, checkpoint=checkpoint, progress=progress)
