"""What each recipe can be told."""

from pydantic import BaseModel, ConfigDict, Field


class Options(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False)

    seed: int = Field(default=0, ge=0, lt=2**32, description="Fixes the split and every random choice.")


class QuickOptions(Options):
    base: str = Field(default="default", description="The model whose note networks are reused.")


class EnrolOptions(Options):
    base: str = Field(default="default", description="The model that the performers are added to.")


class NetworkOptions(Options):
    steps: int = Field(default=10_000, ge=10, le=1_000_000, description="Batches for each network.")
    batch: int = Field(default=64, ge=2, le=1024, description="Crops in a batch.")
