"""An API key as it is asked for, listed and handed out."""

from datetime import datetime

from pydantic import BaseModel, ConfigDict, Field

from pianoprint.archive.access.caller import Scope

HIGHEST_RATE = 10**9  # fits a column of 32 bits


class KeyRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str = Field(description="Who holds it. Decisions on a batch are recorded under this name.")
    scopes: list[Scope] = Field(default=["attribute"], min_length=1)
    rate_limit: int | None = Field(
        default=None, ge=1, le=HIGHEST_RATE, description="Requests a minute, if not PIANOPRINT_RATE_LIMIT."
    )


class Key(BaseModel):
    id: str
    name: str
    scopes: list[Scope]
    rate_limit: int | None = Field(description="Requests a minute. Null means PIANOPRINT_RATE_LIMIT.")
    created: datetime
    revoked: datetime | None = None
    suspended: datetime | None = Field(default=None, description="By a restore, until the key is resumed.")


class NewKey(Key):
    key: str = Field(repr=False, description="The secret. It is not stored, and never shown again.")
