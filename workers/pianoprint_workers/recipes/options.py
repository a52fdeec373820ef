"""What each recipe can be told."""

from pydantic import BaseModel, ConfigDict, Field


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes the split and every random choice.")


class TrainingOptions(Options):
    performers: list[str] = Field(default=[], description="Learn only these performers. Empty means all.")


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
