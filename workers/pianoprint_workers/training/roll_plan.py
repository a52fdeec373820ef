"""Everything that decides a roll network's weights. The fields are the recipes' options of the same names."""

from dataclasses import dataclass

NETWORKS = ("compact", "resnet18", "resnet34", "resnet50", "crnn")


@dataclass(frozen=True)
class RollPlan:
    network: str = "resnet50"
    domains: bool = False  # a copy of the network for each domain's roll
    pooling: str = "mean"
    heads: int = 0
    masking: float = 0.3
    augment: bool = True
    coarsened: float = 0.3
    epochs: float = 100.0
    steps: int = 0
    minutes: float = 0.0
    batch: int = 20
    seed: int = 0
