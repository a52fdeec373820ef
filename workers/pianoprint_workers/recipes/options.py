"""What each recipe can be told."""

import json
from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

from pianoprint_workers.training.roll_plan import RollPlan

HEADS = (0, 4, 8, 16)


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes the split and every random choice.")


class TrainingOptions(Options):
    performers: list[str] = Field(
        default=[], description="Only these performers, with ; between them. Empty means all."
    )

    @field_validator("performers", mode="before")
    @classmethod
    def _listed(cls, given: object) -> object:
        """The command line gives text. A comma cannot part the names, since "Evans, Bill" is one."""
        if not isinstance(given, str):
            return given
        if given.lstrip().startswith("["):
            return json.loads(given)
        return [name.strip() for name in given.split(";") if name.strip()]


class BagOptions(TrainingOptions):
    classifier: Literal["logistic", "svm", "forest"] = Field(
        default="logistic", description="logistic, svm or forest."
    )
    trials: int = Field(default=20, ge=1, le=10_000, description="Settings that the random search tries.")
    diatonic: bool = Field(default=False, description="Measure intervals in scale steps, not semitones.")

    @field_validator("classifier", mode="before")
    @classmethod
    def _any_case(cls, given: object) -> object:
        return given.strip().lower() if isinstance(given, str) else given


class QuickOptions(TrainingOptions):
    base: str = Field(default="default", description="The model whose note networks are reused.")


class EnrolOptions(Options):
    base: str = Field(default="default", description="The model that the performers are added to.")


class NetworkOptions(TrainingOptions):
    steps: int = Field(
        default=6000, ge=10, le=1_000_000, description="Batches for each network, in each of two stages."
    )
    batch: int = Field(default=64, ge=2, le=1024, description="Crops in a batch.")
    fewest_recordings: int = Field(default=2, ge=1, description="A performer with fewer is left out.")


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
    network: ClassVar[str] = "crnn"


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


class ChartOptions(Options):
    preset: Literal["compact", "paper"] = Field(
        default="compact", description="The transformer's size. Only compact trains in minutes without a GPU."
    )
    steps: int = Field(
        default=0, ge=0, le=10_000_000, description="Batches. 0 means the preset's own number."
    )
    masking: float = Field(default=0.25, ge=0, le=0.9, description="The share of chords hidden in training.")
    fewest_charts: int = Field(
        default=2, ge=1, description="A composer, form, genre or style with fewer is not an answer."
    )


class ContinuoOptions(Options):
    window: float = Field(default=0.035, gt=0, le=1, description="Seconds within which notes are one chord.")
