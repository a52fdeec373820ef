"""The multi-input networks. Each is two graphs: `branches` gives (rows, 4, features), one row for each of
melody, harmony, rhythm and dynamics, and `fusion` turns those and a mask (rows, 4) into scores."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianoprint_workers.networks.crnn import Crnn
from pianoprint_workers.networks.resnet import ResNet
from pianoprint_workers.networks.rolls import DomainRolls

DOMAINS = 4
DROPOUT = 0.5


class RollBranches(nn.Module):
    def __init__(self, body: Callable[[], ResNet | Crnn]) -> None:
        super().__init__()
        bodies = [body() for _ in range(DOMAINS)]
        self.rolls, self.bodies, self.width = DomainRolls(), nn.ModuleList(bodies), bodies[0].width

    def forward(self, notes: Tensor) -> Tensor:
        rolls = self.rolls(notes)
        return torch.stack([body(rolls[:, i : i + 1]) for i, body in enumerate(self.bodies)], dim=1)


class Fusion(nn.Module):
    """A masked branch is heard as zeros. `heads` is for self-attention between branches; 0 means none."""

    def __init__(self, width: int, performers: int, *, pooling: str, heads: int) -> None:
        super().__init__()
        self.pooling, self.heads = pooling, heads
        if heads:
            self.ask, self.merge = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.classify = nn.Sequential(nn.Dropout(DROPOUT), nn.Linear(width, performers))

    def forward(self, branches: Tensor, mask: Tensor) -> Tensor:
        branches = branches * mask[..., None]
        if self.heads:
            asked = self.ask(branches).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
            attended = functional.scaled_dot_product_attention(asked[0], asked[1], asked[2])
            branches = self.merge(torch.cat(attended.unbind(1), dim=2))
        logits: Tensor = self.classify(
            branches.amax(dim=1) if self.pooling == "max" else branches.mean(dim=1)
        )
        return logits


def random_masks(rows: int, share: float, device: torch.device) -> Tensor:
    """`share` of the rows lose one, two or three domains, each as often as the others."""
    lost = torch.randint(1, DOMAINS, (rows, 1), device=device) * (torch.rand(rows, 1, device=device) < share)
    return (torch.rand(rows, DOMAINS, device=device).argsort(dim=1) >= lost).float()


class MultiInput(nn.Module):
    def __init__(self, branches: RollBranches, fusion: Fusion, masking: float) -> None:
        super().__init__()
        self.branches, self.fusion, self.masking = branches, fusion, masking

    def forward(self, notes: Tensor) -> Tensor:
        mask = random_masks(len(notes), self.masking * self.training, notes.device)
        logits: Tensor = self.fusion(self.branches(notes), mask)
        return logits


class HabitBranches(nn.Module):
    """Each domain's own score for every performer, from the weighed counts of that domain's habits."""

    def __init__(self, weights: Tensor, domains: Tensor) -> None:
        """`weights` (habits, performers) are kept to a byte each. `domains` (habits,) run from 0 to 3."""
        super().__init__()
        scale = weights.abs().amax(dim=0).clamp(min=1e-9) / 127
        self.table, self.scale, self.domains = (
            nn.Buffer(part)
            for part in (torch.round(weights / scale).to(torch.int8), scale, domains.to(torch.int8))
        )

    def forward(self, habits: Tensor, amounts: Tensor) -> Tensor:
        """The places and the amounts of the habits found in one stretch of music."""
        own = (self.domains[habits].long() == torch.arange(DOMAINS)[:, None]).float()
        return ((own * amounts) @ self.table[habits].float() * self.scale)[None]


class Sum(nn.Module):
    """The fusion for branches that already give scores."""

    def forward(self, branches: Tensor, mask: Tensor) -> Tensor:
        return (branches * mask[..., None]).sum(dim=1)
