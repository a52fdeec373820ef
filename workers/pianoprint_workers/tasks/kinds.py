"""The kinds of job. Each is a module that checks a submission, does the work and lets go of its inputs."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any, Protocol, cast

from pianoprint.settings import Settings
from pianoprint_workers.recipes.run import Report

MODULES = {
    "training": "pianoprint_workers.tasks.training",
    "study": "pianoprint_workers.tasks.study",
    "batch": "pianoprint_workers.tasks.batch",
    "transcription": "pianoprint_workers.tasks.transcription",
}


@dataclass(frozen=True)
class Assignment:
    request: dict[str, Any]
    inputs: dict[str, Any]
    work: Path  # holds whatever the last attempt left, but under another path
    settings: Settings
    report: Report
    seal: Callable[[], None]  # call before publishing: it returns only if the job is ours and not cancelled
    job: str
    attempt: int


class Kind(Protocol):
    def work(self, assignment: Assignment) -> dict[str, Any]:
        """Do the job, going on from what is in `assignment.work`, and return its result."""

    def release(self, job: str, settings: Settings) -> None:
        """Let go of whatever was kept for a job that has ended. It may be called more than once."""


def find_kind(name: str) -> Kind:
    return cast(Kind, import_module(MODULES[name]))
