"""Endpoints and deliveries as clients see them."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field

DeliveryState = Literal["pending", "delivered", "failed"]


class Endpoint(BaseModel):
    id: str
    url: str
    created: datetime


class NewEndpoint(Endpoint):
    secret: str = Field(description="For the receiver to verify signatures with. It is shown only now.")


class Delivery(BaseModel):
    id: str = Field(description="The `webhook-id` header, the same on every attempt.")
    endpoint: str
    job: str
    type: str = Field(description="job.succeeded, job.failed or job.cancelled.")
    state: DeliveryState
    attempts: int
    tried: datetime | None = Field(description="When the last attempt began.")
    due: datetime | None = Field(description="When the next attempt is due.")
    answer: str | None = Field(description="The receiver's status, or why there was none.")
