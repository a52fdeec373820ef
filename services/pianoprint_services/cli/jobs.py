"""pianoprint jobs"""

from __future__ import annotations

import json
import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.output import plain, remark, say, say_csv, say_json, say_table
from pianoprint_services.cli.records import say_records

if TYPE_CHECKING:
    from pianoprint.archive.database.connection import Database
    from pianoprint.archive.jobs.job import Job, State
    from pianoprint.archive.jobs.records import Records
    from pianoprint.settings import Settings

STATES = click.Choice(["queued", "running", "succeeded", "failed", "cancelled"], case_sensitive=False)


@options.listing
def jobs() -> None:
    """List, follow, cancel and delete jobs."""


@jobs.command("list")
@click.option("--state", type=STATES, help="Only jobs in this state.")
@options.limit
@options.output_format
def list_jobs(state: State | None, limit: int, output_format: str) -> None:
    """List the jobs, newest first, as `pianoprint jobs` does."""
    say_jobs(open_records()[0].newest(state=state, limit=limit), output_format)


@jobs.command()
@click.argument("job")
@options.output_format
def show(job: str, output_format: str) -> None:
    """Show one job. The JSON has its curves too."""
    found = open_records()[0].get(job)
    if output_format == "json":
        say_json(found)
    elif output_format == "csv":
        say_jobs([found], output_format)
    else:
        say_table([(field, str(value)) for field, value in _cells(found).items() if value != ""], words=2)


@jobs.command()
@click.argument("job")
@options.output_format
def follow(job: str, output_format: str) -> None:
    """Show a job's progress until it ends. Ctrl-C leaves it running."""
    from pianoprint_services.cli import following

    conclude(following.follow(open_records()[0], job), output_format)


@jobs.command()
@click.argument("job")
@options.output_format
def resume(job: str, output_format: str) -> None:
    """Do a queued or interrupted job here, from its last checkpoint."""
    from pianoprint_services.cli.following import work_here

    records, database, settings = open_records()
    conclude(work_here(database, settings, records.get(job).id), output_format)


@jobs.command()
@click.argument("job")
@options.output_format
def log(job: str, output_format: str) -> None:
    """Print a job's log."""
    lines = open_records()[0].log(job)
    fields = [{**line._asdict(), "time": line.time.isoformat()} for line in lines]
    if output_format == "csv":
        say_csv(("number", "time", "text"), (each.values() for each in fields))
    elif output_format == "json":
        say_json(*fields)
    else:
        for line in lines:
            say(str(line))


@jobs.command()
@click.argument("job")
@options.output_format
def cancel(job: str, output_format: str) -> None:
    """Cancel a job, and wait until its work has stopped."""
    from pianoprint_workers.queue.folders import tidy

    records, database, settings = open_records()
    # Asking again ends the job once its lease has lapsed, should its worker be dead.
    while (found := records.cancel(job)).state == "running":
        time.sleep(0.2)
    tidy(database, settings)
    say_jobs([found], output_format)


@jobs.command()
@click.argument("job")
@options.yes
def delete(job: str, yes: bool) -> None:
    """Delete an ended job with its log, uploads and results. A model that it published stays."""
    from pianoprint_workers.queue.deletion import delete_job

    records, database, settings = open_records()
    found = records.get(job)
    if found.ended is None:
        advice = f"Wait until it ends, or run `pianoprint jobs cancel {found.id}`."
        raise click.ClickException(f'Job "{found.id}" is still {found.state}. {advice}')
    if not yes:
        click.confirm(f'Delete the {found.kind} job "{found.id}" for good?', abort=True, err=True)
    delete_job(database, settings, found.id)
    say(f'Deleted the {found.kind} job "{found.id}".')


@jobs.command()
@options.limit
@options.output_format
def deletions(limit: int, output_format: str) -> None:
    """List who deleted which job or upload, newest first."""
    from pianoprint.archive.jobs.job import Deletion

    say_records(Deletion, open_records()[0].deletions(limit=limit), output_format)


def open_records() -> tuple[Records, Database, Settings]:
    from pianoprint.archive.database.connection import Database
    from pianoprint.archive.jobs.records import Records
    from pianoprint.settings import read_settings

    settings = read_settings()
    database = Database(settings)
    click.get_current_context().call_on_close(database.close)
    return Records(database), database, settings


def conclude(job: Job, output_format: str) -> None:
    """Print how a job ended. Only success gives the exit status 0."""
    if output_format != "table" or job.state == "succeeded":
        say_jobs([job], output_format)
    if job.state in ("queued", "running"):
        raise click.ClickException(f"Stopped. `pianoprint jobs resume {job.id}` goes on with the job.")
    if job.state != "succeeded":
        raise click.ClickException(plain(job.error or f"Job {job.id} was cancelled."))


def say_jobs(found: Sequence[Job], output_format: str) -> None:
    from pianoprint.archive.jobs.job import JobSummary

    if output_format == "json":
        say_json(*(job.model_dump(mode="json", exclude={"curves"}) for job in found))
    elif output_format == "csv":
        say_csv(list(JobSummary.model_fields), (_cells(job).values() for job in found))
    elif found:
        header = ("id", "kind", "name", "state", "progress", "submitted", "")
        say_table([header, *map(_row, found)], words=len(header))
    else:
        remark("There are no jobs to list.")


def _row(job: Job) -> tuple[str, ...]:
    result = ", ".join(f"{key} {value}" for key, value in (job.result or {}).items())
    last = job.error or job.notice or result or job.stage
    when = f"{job.created.astimezone():%Y-%m-%d %H:%M}"
    return job.id, job.kind, str(job.request.get("name", "")), job.state, f"{job.progress:.0%}", when, last


def _cells(job: Job) -> dict[str, str | float]:
    fields = job.model_dump(mode="json", exclude={"curves"})
    nested = {field: json.dumps(v, ensure_ascii=False) for field, v in fields.items() if isinstance(v, dict)}
    return {field: "" if value is None else value for field, value in (fields | nested).items()}
