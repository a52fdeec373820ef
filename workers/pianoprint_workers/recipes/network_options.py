"""What the recipes of the paper's networks can be told."""

from typing import Literal

from pydantic import Field, field_validator

from pianoprint_workers.recipes.options import TrainingOptions
from pianoprint_workers.training.roll_plan import RollPlan

HEADS = (0, 4, 8, 16)


class RollOptions(TrainingOptions):
    """Training ends at the first of the limits that it meets, with its schedule completed."""

    epochs: float = Field(default=RollPlan.epochs, gt=0, le=10_000, description="Passes through the clips.")
    steps: int = Field(default=RollPlan.steps, ge=0, description="The most batches. 0 means no limit.")
    minutes: float = Field(
        default=RollPlan.minutes, ge=0, description="The most time for training. 0 means no limit."
    )
    batch: int = Field(default=RollPlan.batch, ge=2, le=1024, description="Clips in a batch.")
    augment: bool = Field(
        default=RollPlan.augment, description="Vary the clips' pitch, tempo, velocities and hop."
    )
    coarsened: float = Field(
        default=RollPlan.coarsened,
        ge=0,
        le=1,
        description="The share of clips put on a 100 ms grid, with flat velocity.",
    )


class ResNetOptions(RollOptions):
    network: Literal["compact", "resnet18", "resnet34", "resnet50"] = Field(
        default="resnet50", description="Only compact trains in minutes without a GPU."
    )


class CrnnOptions(RollOptions):
    pass


class MultiInputOptions(RollOptions):
    network: Literal["habits", "resnet18", "resnet34", "resnet50", "crnn"] = Field(
        default="resnet18",
        description="Each branch. Only habits is quick without a GPU; the other settings are for rolls.",
    )
    masking: float = Field(
        default=RollPlan.masking, ge=0, le=1, description="The share of clips that lose some domains."
    )
    pooling: Literal["mean", "max"] = Field(default="mean", description="How the branches are joined.")
    heads: int = Field(
        default=RollPlan.heads, description="For attention between the branches: 4, 8, 16, or 0 for none."
    )

    @field_validator("heads")
    @classmethod
    def _divides_the_features(cls, heads: int) -> int:
        if heads not in HEADS:
            raise ValueError(f"give one of {', '.join(map(str, HEADS))}")
        return heads
