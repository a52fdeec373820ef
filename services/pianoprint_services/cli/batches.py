"""pianoprint batches"""

from __future__ import annotations

import getpass
import sys
from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.batch_tables import say_batches, say_counts, say_items, say_passed_over
from pianoprint_services.cli.corpora import name_option, replace_option, say_report
from pianoprint_services.cli.jobs import conclude, open_records, say_jobs
from pianoprint_services.cli.output import remark, say, say_file
from pianoprint_services.cli.records import say_records
from pianoprint_services.cli.train import detach

if TYPE_CHECKING:
    from pianoprint.archive.batches.batch import Only, Order
    from pianoprint.archive.batches.store import StoredBatch

COLUMNS = {
    "file": "the files' names",
    "id": "your identifiers",
    "performer": "the present attributions",
    "shortlist": "the shortlists",
    "start": "the start times",
    "end": "the end times",
    "uri": "the performers' URIs",
}
SORTS = (
    "waiting attributed failed no_file no_row unlabelled agrees doubts unsure unknown same decided undecided"
)
ACTIONS = {"accept": "accepted", "reject": "rejected", "correct": "corrected", "keep": "kept"}


def _choice(words: Iterable[str]) -> click.Choice[str]:
    return click.Choice(list(words), case_sensitive=False)


def _columns(command: Callable[..., None]) -> Callable[..., None]:
    for role, holds in reversed(COLUMNS.items()):
        command = click.option(f"--{role}-column", metavar="HEADING", help=f"The column of {holds}.")(command)
    return command


@options.listing
def batches() -> None:
    """Attribute a whole archive, audit its labels, and export records."""


@batches.command()
@click.argument("source", type=click.Path(exists=True, path_type=Path), metavar="FOLDER|ZIP")
@click.option("--catalogue", metavar="CSV", help="The catalogue, or none. Else it is looked for inside.")
@click.option("--name", metavar="NAME", help="What to call the batch.  [default: the folder's name]")
@options.model
@options.candidates
@click.option("--top", type=click.IntRange(min=1), default=5, show_default=True, help="Performers to rank.")
@_columns
@detach
@options.output_format
def run(
    source: Path,
    catalogue: str | None,
    name: str | None,
    candidates: tuple[str, ...],
    detach: bool,
    output_format: str,
    **given: Any,
) -> None:
    """Attribute the audio and MIDI files in a folder or a zip, and audit the labels in their catalogue.

    A folder's audio is read in place.
    A bad file fails its own row and the others go on; the exit status is then 1.
    """
    from pianoprint.archive.batches.batch import BatchRequest
    from pianoprint.archive.batches.store import StoredBatch
    from pianoprint.corpus.report import printable
    from pianoprint_services.cli.following import work_here
    from pianoprint_workers.tasks.batch import submit

    records, database, settings = open_records()
    file = path if catalogue and (path := Path(catalogue).expanduser()).is_file() else None
    name = printable(name or source.resolve().name)[:200]
    asked = BatchRequest(
        name=name, catalogue=catalogue and printable(catalogue), candidate=list(candidates), **given
    )
    reserve = 0 if detach else settings.job_lease_seconds
    job = submit(records, settings, asked, source, catalogue=file, reserve=reserve)
    say_passed_over(StoredBatch(database, settings, job.id).describe())
    if detach:
        say_jobs([job], output_format)
        return
    remark(f"Batch {job.id}")
    if (job := work_here(database, settings, job.id)).state != "succeeded":
        conclude(job, output_format)
    batch = StoredBatch(database, settings, job.id).describe()
    if batch.warning:
        (say if output_format == "table" else remark)(batch.warning)
    say_batches([batch], output_format)
    remark(f"`pianoprint batches show {job.id}` lists the rows, and `batches export` writes records.")
    if batch.counts.failed:
        remark(
            f"{batch.counts.failed:,} of {batch.counts.rows:,} rows failed. Add `--only failed` to see why."
        )
        sys.exit(1)


@batches.command("list")
@options.output_format
def list_batches(output_format: str) -> None:
    """List the batches, newest first, as `pianoprint batches` does."""
    from pianoprint.archive.batches import store

    _, database, settings = open_records()
    say_batches(store.list_batches(database, settings, limit=1000), output_format)


@batches.command()
@click.argument("batch")
@click.option(
    "--only", type=_choice(SORTS.split()), metavar="SORT", help=f"One of: {', '.join(SORTS.split())}."
)
@click.option("--order", type=_choice(["attention", "catalogue"]), default="attention", show_default=True)
@click.option("--limit", type=click.IntRange(1, 10**6), default=50, show_default=True, help="How many rows.")
@click.option("--offset", type=click.IntRange(0, 10**9), default=0, help="Rows to pass over first.")
@options.output_format
def show(batch: str, only: Only | None, order: Order, limit: int, offset: int, output_format: str) -> None:
    """Show a batch's rows, with what most deserves a look first."""
    stored = _open(batch)
    page = stored.page(order=order, only=only or "rows", offset=offset, limit=limit)
    if output_format == "table":
        say_counts(stored.describe())
    elif warning := stored.describe().warning:
        remark(warning)
    say_items(page.rows, output_format)
    say_passed_over(stored.describe())
    if len(page.rows) < page.total:
        remark(f"These are {len(page.rows):,} of {page.total:,} rows. --limit and --offset show others.")


@batches.command()
@click.argument("batch")
@click.option(
    "--format",
    "form",
    type=_choice(["jsonl", "csv", "marcxml", "pbcore", "linked-art"]),
    help="[default: csv, or marcxml with --records]",
)
@click.option(
    "--records",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your own MARCXML, to add the results to.",
)
@click.option("-o", "--output", type=click.Path(dir_okay=False, path_type=Path), help="A new file to write.")
def export(batch: str, form: str | None, records: Path | None, output: Path | None) -> None:
    """Write a batch's results in a format that a catalogue takes in."""
    from pianoprint.archive.batches.results import add_to_marc, export_batch

    if records and form not in (None, "marcxml"):
        raise click.UsageError(f"--records takes MARCXML and writes it, so --format cannot be {form}.")
    if output and output.exists():
        raise click.ClickException(f"{click.format_filename(output)} is already there. Name a new file.")
    stored = _open(batch)
    with ExitStack() as stack:
        if records:
            added = add_to_marc(stored, stack.enter_context(records.open("rb")))
            content = added.content
            remark(f"Records that match a row: {added.matched:,}.")
            if added.unplaced:
                remark(f"These rows name a performer, but went to no record: {str(added.unplaced)[1:-1]}.")
            for number, why in added.conflicts.items():
                remark(f"Row {number}: {why}")
        else:
            content = export_batch(stored, form or "csv")
        if output is None:
            say_file(content)
            return
        file = stack.enter_context(output.open("xb"))
        try:
            file.writelines(content)
            file.flush()
        except BaseException:
            output.unlink()  # half a catalogue must not pass for a whole one
            raise


@batches.command()
@click.argument("batch")
@click.argument("action", type=_choice([*ACTIONS, "note", "withdraw"]))
@click.argument("rows", type=int, nargs=-1, required=True, metavar="ROW...")
@click.option("--performer", "names", multiple=True, metavar="NAME", help="Who plays. Repeat it for several.")
@click.option(
    "--uri", "uris", multiple=True, metavar="URI", help="Each one's URI or MusicBrainz id, in order."
)
@click.option("--note", metavar="TEXT", help="Why.")
@click.option("--revision", type=click.IntRange(min=0), help="Refuse if the row has changed since this one.")
@click.option("--reviewer", metavar="NAME", help="Who decides.  [default: your login name]")
@options.output_format
def decide(
    batch: str,
    action: str,
    rows: Sequence[int],
    names: Sequence[str],
    uris: Sequence[str],
    note: str | None,
    revision: int | None,
    reviewer: str | None,
    output_format: str,
) -> None:
    """Accept, reject or correct the suggestion for rows, keep their label, or only write a note."""
    from pydantic import ValidationError

    from pianoprint.archive.batches import review
    from pianoprint.archive.batches.batch import Ruling
    from pianoprint.corpus.report import printable

    stored, reviewer = _open(batch), printable(reviewer or getpass.getuser())
    said = {"action": ACTIONS.get(action), "note": note, "revision": revision}
    try:
        ruling = Ruling.model_validate(said | _performers(names, uris))
    except ValidationError as error:
        fault = error.errors()[0]
        raise click.BadParameter(fault["msg"], param_hint=f"--{fault['loc'][0]}") from None
    decided = []
    try:
        for row in rows:
            before = stored.item(row)
            seen = before.revision if revision is None else revision
            if action == "withdraw":
                decided.append(review.withdraw(stored, row, reviewer, revision=seen))
            else:
                current = ruling.model_copy(update={"revision": seen})
                decided.append(review.decide(stored, row, current, reviewer))
            if action != "note" and before.decision and before.decision.reviewer != reviewer:
                remark(f"Row {row}: this overrules a colleague. Before, {review.told(before.decision)}.")
    finally:
        if decided:
            say_items(decided, output_format)


def _performers(names: Sequence[str], uris: Sequence[str]) -> dict[str, Any]:
    if len(names) < 2 and len(uris) < 2:
        return dict(zip(["performer"], names, strict=False)) | dict(zip(["uri"], uris, strict=False))
    if uris and len(uris) != len(names):
        raise click.UsageError('Give one --uri for each --performer, in order. For no URI, give --uri "".')
    return {"performers": [{"name": name, "uri": uri} for name, uri in zip_longest(names, uris)]}


@batches.command()
@click.argument("batch")
@click.argument("row", type=int)
@options.output_format
def history(batch: str, row: int, output_format: str) -> None:
    """List every decision and note on a row, the oldest first."""
    from pianoprint.archive.batches import review
    from pianoprint.catalogue.item import Turn

    say_records(Turn, review.history(_open(batch), row), output_format, nested={"performers"})


@batches.command()
@click.argument("batch")
@name_option
@replace_option
@options.output_format
def corpus(batch: str, name: str, replace: bool, output_format: str) -> None:
    """Keep the rows that are decided for one performer as a corpus to train on."""
    from pianoprint.archive.batches.reviewed_corpus import make_corpus

    made = make_corpus(_open(batch), name, replace=replace)
    if made.left_out:
        remark(f"These rows have several performers, and are left out: {str(made.left_out)[1:-1]}.")
    say_report(made, output_format, strict=True)


@batches.command()
@click.argument("batch")
@click.option("--files", is_flag=True, help="Delete only the copy of the files, and keep the rest.")
@click.option("--yes", is_flag=True, help="Do not ask first, even if the batch holds decisions.")
def delete(batch: str, files: bool, yes: bool) -> None:
    """Delete a batch: its copy of the files, its results and its decisions."""
    from pianoprint.archive.batches.store import reviewed_rows
    from pianoprint_workers.queue.deletion import delete_job

    stored = _open(batch)
    if files:
        stored.delete_files()
    else:
        stored.check_ended()
        if not yes and (reviewed := reviewed_rows(stored.database, stored.id)):
            held = f"Batch {stored.id} holds decisions or notes on {reviewed:,} of its rows."
            click.confirm(f"{held} Delete it with them, for good?", abort=True, err=True)
        delete_job(stored.database, stored.settings, stored.id)
    remark(f"Deleted {'the files of ' * files}batch {stored.id}.")


def _open(batch: str) -> StoredBatch:
    from pianoprint.archive.batches.store import StoredBatch

    _, database, settings = open_records()
    return StoredBatch(database, settings, batch)
