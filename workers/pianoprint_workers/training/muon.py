"""Muon (Jordan and others, 2024) for convolution weights.

torch's own takes only two-dimensional weights, and computes in bfloat16, which most processors do slowly.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor, nn

MOMENTUM = 0.9
QUINTIC = (3.4445, -4.7750, 2.0315)  # pushes every singular value toward one in a few rounds


class Muon(torch.optim.Optimizer):
    """Steps are scaled to the size of AdamW's, so that the two can share a rate and a decay."""

    def __init__(self, weights: Iterable[nn.Parameter], rate: Tensor, decay: float) -> None:
        super().__init__([{"params": list(weights)}], {})
        self._rate, self._decay = rate, decay

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for weight in self.param_groups[0]["params"]:
            if not self.state[weight]:
                self.state[weight]["velocity"] = torch.zeros_like(weight)
            velocity = self.state[weight]["velocity"].lerp_(weight.grad, 1 - MOMENTUM)
            direction = orthogonal(weight.grad.lerp(velocity, MOMENTUM).flatten(1))
            size = 0.2 * max(direction.shape) ** 0.5
            weight.sub_(self._rate * (self._decay * weight + size * direction.reshape(weight.shape)))


def orthogonal(matrix: Tensor) -> Tensor:
    """Roughly the nearest matrix whose singular values are all one."""
    if len(matrix) > matrix.shape[1]:
        return orthogonal(matrix.T).T
    matrix = matrix / (torch.linalg.norm(matrix) + 1e-7)
    matrix = matrix.bfloat16() if matrix.is_cuda else matrix
    a, b, c = QUINTIC
    for _ in range(4):
        square = matrix @ matrix.T
        matrix = torch.addmm(matrix, torch.addmm(square, square, square, beta=b, alpha=c), matrix, beta=a)
    return matrix.float()
