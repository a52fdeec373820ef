"""A job as clients see it."""

from datetime import datetime
from typing import Literal

from pydantic import BaseModel, Field, JsonValue

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
Queue = Literal["cpu", "gpu", "transcription"]
Curves = dict[str, list[tuple[float, float]]]
ENDED: tuple[State, ...] = ("succeeded", "failed", "cancelled")


class JobSummary(BaseModel):
    id: str
    kind: str
    state: State
    progress: float = Field(description="From 0 to 1.")
    stage: str = Field(description="What the work is doing now, or was doing when it ended.")
    notice: str | None = Field(description="Why the job is held up, such as that no worker can take it.")
    queue: Queue
    request: dict[str, JsonValue] = Field(description="What was asked for, with the defaults filled in.")
    attempt: int = Field(description="How often a worker has taken it. Over 1 means that it was resumed.")
    worker: str | None
    request_id: str | None = Field(
        description="The X-Request-Id of its submission, which its log lines carry."
    )
    cancel_requested: bool
    metrics: dict[str, float] = Field(description="The last value on each curve.")
    result: dict[str, JsonValue] | None = Field(description="What it made, or where that is to be had.")
    error: str | None = Field(description="Why it failed, and what to do next.")
    cause: str | None = Field(description="A fixed word for the kind of failure.")
    created: datetime
    started: datetime | None
    ended: datetime | None
    submitted_by: str | None = Field(description="A key's name, or a user of the command line.")
    submitted_key: str | None = Field(description="The id of that key, whose job it is.")
    cancelled_by: str | None
    cancelled_key: str | None


class Job(JobSummary):
    curves: Curves = Field(description="Points of [progress, value] for each metric, such as a loss.")


class Deletion(BaseModel):
    """What is still known of a job once it, or its files, have been deleted."""

    job: str
    kind: str
    what: Literal["job", "files"] = Field(description="The whole job, or only its upload or report.")
    deleted: datetime
    deleted_by: str
    deleted_key: str | None
    submitted_by: str | None
    submitted_key: str | None
    cancelled_by: str | None
    cancelled_key: str | None


def route(queue: Queue, *, torch: bool) -> str:
    """The line that a job waits in. Work that needs torch has its own, so that it meets no worker without."""
    return f"{queue}.torch" if torch else queue
