"""The paper's convolutional recurrent network, up to its last hidden layer."""

from contextlib import nullcontext

import torch
from torch import Tensor, nn

from pianoprint_workers.networks.resnet import convolution

WIDTHS = (64, 128, 256, 512)  # two convolutions each
RECURRENT = 256
DROPOUT = 0.2


class Crnn(nn.Module):
    width = 128

    def __init__(self) -> None:
        super().__init__()
        self.body = nn.Sequential()
        for before, width in zip((1, *WIDTHS), WIDTHS, strict=False):
            for inputs in (before, width):
                self.body.extend([convolution(inputs, width, 3), nn.ReLU(inplace=True)])
            self.body.extend([nn.Identity() if width == WIDTHS[-1] else nn.AvgPool2d(2), nn.Dropout(DROPOUT)])
        self.recurrent = nn.GRU(WIDTHS[-1], RECURRENT, num_layers=2, batch_first=True, bidirectional=True)
        self.dense = nn.Linear(2 * RECURRENT, self.width)

    def forward(self, roll: Tensor) -> Tensor:
        """(clips, 1, keys, frames) to (clips, width)."""
        steps = self.body(roll).mean(dim=2).transpose(1, 2).float()
        # Mixed precision may run a GRU in float16, where its unscaled gradients would vanish.
        with torch.autocast("cuda", enabled=False) if roll.is_cuda else nullcontext():
            steps, _ = self.recurrent(steps)
        return torch.relu(self.dense(steps.amax(dim=1)))
