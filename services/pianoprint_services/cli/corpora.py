"""pianoprint corpora"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pianoprint.models.family import FAMILIES
from pianoprint_services.cli import options
from pianoprint_services.cli.output import plain, remark, say, say_json
from pianoprint_services.cli.progress import counter, show_transcribing
from pianoprint_services.cli.records import say_records

if TYPE_CHECKING:
    from pianoprint.corpus.report import ImportReport
    from pianoprint.models.family import Family
    from pianoprint.store.corpora import Corpora

family_option = click.option(
    "--family",
    type=click.Choice(list(FAMILIES), case_sensitive=False),
    help="[default: told from the content]",
)
name_option = click.option("--name", required=True, metavar="NAME", help="The name of the new corpus.")
replace_option = click.option("--replace", is_flag=True, help="Replace a corpus of this name, for good.")


@options.listing
def corpora() -> None:
    """Check a corpus, or keep it under a name for training."""


@corpora.command("list")
@options.output_format
def list_corpora(output_format: str) -> None:
    """List the corpora that are kept, as `pianoprint corpora` does."""
    from pianoprint.store.corpora import CorpusSummary

    say_records(CorpusSummary, _corpora().list(), output_format)


@corpora.command()
@click.argument("corpus", type=click.Path(path_type=Path))
@name_option
@replace_option
@family_option
@options.output_format
def add(corpus: Path, name: str, replace: bool, family: Family | None, output_format: str) -> None:
    """Keep a copy of a corpus: a folder, a CSV, a zip or a playlist."""
    show_transcribing()
    kept = _corpora().add(name, corpus, replace=replace, family=family, progress=counter())
    say_report(kept, output_format, strict=True)


@corpora.command()
@click.argument("name")
@options.output_format
def show(name: str, output_format: str) -> None:
    """Show what was found in a corpus when it was added."""
    say_report(_corpora().describe(name), output_format, strict=False)


@corpora.command()
@click.argument("corpus", type=click.Path(path_type=Path))
@family_option
@options.output_format
def check(corpus: Path, family: Family | None, output_format: str) -> None:
    """Find unreadable files, duplicates and performers with too little music. Nothing is kept."""
    from pianoprint.families.detection import report_on
    from pianoprint.settings import read_settings

    show_transcribing()
    report = report_on(corpus, family, limits=read_settings(), progress=counter())
    say_report(report, output_format, strict=True)


@corpora.command()
@click.argument("name")
@options.yes
def delete(name: str, yes: bool) -> None:
    """Delete a corpus. A job that is using it goes on."""
    if not yes:
        click.confirm(plain(f'Delete the corpus "{name}" for good?'), abort=True, err=True)
    _corpora().delete(name)
    say(f'Deleted the corpus "{name}".')


def _corpora() -> Corpora:
    from pianoprint.settings import read_settings
    from pianoprint.store.corpora import Corpora

    settings = read_settings()
    return Corpora(settings.home, settings)


def say_report(report: ImportReport, output_format: str, *, strict: bool) -> None:
    from pianoprint.corpus.report import Holding

    if output_format == "json":
        say_json(report)
    else:
        if report.family != "charts":
            say_records(Holding, report.performers, output_format)
        for line in ("", *report.lines(None)):
            (say if output_format == "table" else remark)(line)
    if strict and (report.unreadable or not (report.recordings or report.charts)):
        sys.exit(1)
