"""A convolutional network over one view of the notes, with a cosine classifier on its mean output."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from pianoprint_workers.networks.views import VIEWS

TRAIT_WIDTH = 16


@dataclass(frozen=True)
class Shape:
    """Each stage is (width, stride, residual blocks). Strides keep the wide stages cheap."""

    stages: tuple[tuple[int, int, int], ...] = ((112, 2, 1), (160, 2, 1), (224, 2, 1))
    pooled: int = 512
    embedding: int = 192
    dropout: float = 0.1


def convolution(before: int, after: int, kernel: int, stride: int = 1) -> nn.Sequential:
    # Two-dimensional with height one: cuDNN and ONNX Runtime keep their fastest kernels for that form.
    padding = (0, (kernel - stride) // 2)
    return nn.Sequential(
        nn.Conv2d(before, after, (1, kernel), (1, stride), padding, bias=False), nn.BatchNorm2d(after)
    )


class Block(nn.Module):
    def __init__(self, width: int, dropout: float) -> None:
        super().__init__()
        self.body = nn.Sequential(
            convolution(width, width, 3), nn.ReLU(), nn.Dropout(dropout), convolution(width, width, 3)
        )

    def forward(self, steps: Tensor) -> Tensor:
        return torch.relu(steps + self.body(steps))


class Tower(nn.Module):
    def __init__(self, view: str, shape: Shape, performers: int) -> None:
        super().__init__()
        self.view = view
        sizes = [trait.size for trait in VIEWS[view](torch.ones(1, 8, 4))]
        self.tables = nn.ParameterList(torch.randn(size, TRAIT_WIDTH) * 0.3 for size in sizes)
        self.firsts: Tensor
        self.register_buffer("firsts", torch.tensor([0, *sizes[:-1]]).cumsum(0), persistent=False)
        layers: list[nn.Module] = []
        width = TRAIT_WIDTH * len(sizes)
        for wider, stride, blocks in shape.stages:
            layers += [convolution(width, wider, stride, stride), nn.ReLU()]
            layers += [Block(wider, shape.dropout) for _ in range(blocks)]
            width = wider
        self.body = nn.Sequential(*layers, convolution(width, shape.pooled, 1), nn.ReLU())
        self.project = nn.Linear(shape.pooled, shape.embedding)
        self.performers = nn.Parameter(torch.randn(performers, shape.embedding) * 0.05)

    def forward(self, notes: Tensor, trait_dropout: float = 0.0) -> Tensor:
        """Notes (batch, notes, 4) to features (batch, notes / total stride, pooled)."""
        rows = torch.stack([trait.value for trait in VIEWS[self.view](notes)], dim=2) + self.firsts
        if self.training and notes.is_cuda:
            # The same look-up as a matrix product, whose gradient a GPU computes ten times faster.
            tables = torch.block_diag(*self.tables)  # type: ignore[no-untyped-call]
            tables = functional.pad(tables, (0, 0, 0, -len(tables) % 8))
            chosen = torch.zeros((*rows.shape[:2], len(tables)), dtype=torch.bfloat16, device=notes.device)
            embedded = chosen.scatter_(2, rows, 1.0) @ tables
        else:
            embedded = functional.embedding(rows, torch.cat(list(self.tables))).flatten(2)
        if trait_dropout:
            kept = torch.rand(len(notes), 1, len(self.tables), device=notes.device) > trait_dropout
            embedded = embedded * kept.repeat_interleave(TRAIT_WIDTH, dim=2)
        steps: Tensor = self.body(embedded.transpose(1, 2).unsqueeze(2))
        return steps.squeeze(2).transpose(1, 2)

    def similarity(self, pooled: Tensor) -> Tensor:
        """The cosine between mean features (..., pooled) and each performer: (..., performers)."""
        embedding = functional.normalize(self.project(pooled).float(), dim=-1)
        return (embedding @ functional.normalize(self.performers, dim=-1).T).float()
