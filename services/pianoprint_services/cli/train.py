"""pianoprint train, pianoprint enrol and pianoprint recipes"""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

import click

from pianoprint.errors import NotFoundError
from pianoprint_services.cli import options
from pianoprint_services.cli.jobs import conclude, open_records, say_jobs
from pianoprint_services.cli.output import remark, say, say_json, say_table, start_csv
from pianoprint_services.cli.worker import QUEUES

model_name = click.option("--name", required=True, metavar="NAME", help="The name of the new model.")
seed = click.option("--seed", type=int, help="Fixes the split and every random choice.  [default: 0]")
detach = click.option("--detach", is_flag=True, help="Only queue the job, for a worker to run.")


def _pairs(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    pairs = {}
    for pair in given:
        key, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not KEY=VALUE, as in steps=2000.")
        pairs[key.strip().lower()] = value.strip()
    return pairs


@click.command()
@click.argument("corpus")
@model_name
@click.option("--recipe", metavar="RECIPE", help="One of `pianoprint recipes`.  [default: quick]")
@click.option(
    "--option", "given", multiple=True, callback=_pairs, metavar="KEY=VALUE", help="An option of the recipe."
)
@seed
@click.option(
    "--queue",
    type=QUEUES,
    help="Leave the work to a worker on this queue, and follow it.",
)
@detach
@options.output_format
def train(
    corpus: str,
    name: str,
    recipe: str | None,
    given: dict[str, str],
    seed: int | None,
    queue: Literal["cpu", "gpu"] | None,
    detach: bool,
    output_format: str,
) -> None:
    """Train a model on your own performers, chord charts or continuo players, and publish it.

    CORPUS is a folder of <performer>/ folders, a CSV, a zip, or the name of a stored corpus.
    For --recipe charts it is a playlist, or a folder or zip of charts.
    For --recipe continuo it has Scores/ beside Performances/<player>/, or is a CSV of takes.
    """
    seeded = given if seed is None else given | {"seed": seed}
    _run_training(corpus, name, recipe, seeded, queue, detach, output_format)


@click.command()
@click.argument("corpus")
@model_name
@click.option("--base", default="default", show_default=True, metavar="MODEL", help="The model to add to.")
@seed
@detach
@options.output_format
def enrol(corpus: str, name: str, base: str, seed: int | None, detach: bool, output_format: str) -> None:
    """Publish a model that knows another's performers and yours.

    CORPUS is what `pianoprint train` takes, with three or more recordings of each new performer.
    """
    _run_training(corpus, name, "enrol", {"base": base, "seed": seed}, None, detach, output_format)


def _run_training(
    corpus: str,
    name: str,
    recipe: str | None,
    given: dict[str, Any],
    queue: Literal["cpu", "gpu"] | None,
    detach: bool,
    output_format: str,
) -> None:
    from pianoprint_services.cli.following import follow, work_here
    from pianoprint_workers.tasks.training import TrainingRequest, check_torch, submit

    records, database, settings = open_records()
    path = Path(corpus).expanduser() if corpus and Path(corpus).expanduser().exists() else None
    given = {key: value for key, value in given.items() if value is not None}
    shown = corpus.encode(errors="replace").decode()
    asked = TrainingRequest(corpus=shown, name=name, recipe=recipe, options=given, queue=queue)
    here = not (detach or queue)
    if here:
        check_torch(asked)
    try:
        job = submit(records, settings, asked, path=path, reserve=settings.job_lease_seconds if here else 0)
    except NotFoundError as error:
        if error.cause != "unknown-corpus":
            raise
        raise NotFoundError(f'There is no file or folder "{corpus}". {error}', error.cause) from None
    if detach:
        say_jobs([job], output_format)
        return
    remark(f"Job {job.id}")
    conclude(work_here(database, settings, job.id) if here else follow(records, job.id), output_format)


@click.command()
@options.output_format
def recipes(output_format: str) -> None:
    """List the ways to train a model, with their options."""
    from pianoprint_workers.tasks.training import recipe_summaries

    header = ("name", "description", "default", "needs_torch", "options", "family")
    write = start_csv(header) if output_format == "csv" else None
    for recipe in recipe_summaries():
        rows = [
            (f"{key}={o['default']}", o["description"]) for key, o in recipe.options["properties"].items()
        ]
        if write:
            write(map((recipe.model_dump() | {"options": " ".join(row[0] for row in rows)}).get, header))
        elif output_format == "json":
            say_json(recipe)
        else:
            marks = " (the default)" * recipe.default + " (needs torch)" * recipe.needs_torch
            say(f"{recipe.name}{marks}: {recipe.description}")
            say_table(rows, words=2, indent="  ")
