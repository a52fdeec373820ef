"""ResNet-18, -34 and -50 (He and others, 2016) over one channel, up to their pooled features."""

import torch
from torch import Tensor, nn

BLOCKS = {18: (2, 2, 2, 2), 34: (3, 4, 6, 3), 50: (3, 4, 6, 3)}
WIDTHS = (64, 128, 256, 512)


def convolution(before: int, after: int, kernel: int, stride: int = 1) -> nn.Sequential:
    filters = nn.Conv2d(before, after, kernel, stride, kernel // 2, bias=False)
    nn.init.kaiming_normal_(filters.weight, mode="fan_out", nonlinearity="relu")
    return nn.Sequential(filters, nn.BatchNorm2d(after))


class Residual(nn.Module):
    def __init__(self, before: int, width: int, stride: int, *, bottleneck: bool) -> None:
        super().__init__()
        self.width = 4 * width if bottleneck else width
        shapes = [(before, width, 3, stride), (width, width, 3, 1)]
        if bottleneck:
            shapes = [(before, width, 1, 1), (width, width, 3, stride), (width, self.width, 1, 1)]
        layers = [layer for shape in shapes for layer in (convolution(*shape), nn.ReLU(inplace=True))]
        self.body = nn.Sequential(*layers[:-1])
        same = stride == 1 and before == self.width
        self.shortcut = nn.Identity() if same else convolution(before, self.width, 1, stride)

    def forward(self, image: Tensor) -> Tensor:
        return torch.relu(self.shortcut(image) + self.body(image))


class ResNet(nn.Module):
    def __init__(self, depth: int) -> None:
        super().__init__()
        self.width = WIDTHS[0]
        self.body = nn.Sequential(
            convolution(1, self.width, 7, 2), nn.ReLU(inplace=True), nn.MaxPool2d(3, 2, 1)
        )
        for stage, (width, blocks) in enumerate(zip(WIDTHS, BLOCKS[depth], strict=True)):
            for block in range(blocks):
                residual = Residual(
                    self.width, width, 2 if stage and not block else 1, bottleneck=depth == 50
                )
                self.body.append(residual)
                self.width = residual.width

    def forward(self, roll: Tensor) -> Tensor:
        """(clips, 1, keys, frames) to (clips, width)."""
        features: Tensor = self.body(roll)
        return features.mean(dim=(2, 3))
