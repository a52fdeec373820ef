"""pianoprint evaluate"""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.output import remark, say, say_json, say_table, start_csv
from pianoprint_services.cli.progress import progress, show_transcribing

if TYPE_CHECKING:
    from pianoprint.evaluation.figures import Evaluation, Score


@click.command()
@click.argument("corpus")
@options.model
@click.option(
    "--split",
    metavar="NAME",
    help='The split to score, or "all".  [default: validation and test, if the corpus has splits]',
)
@options.candidates
@options.output_format
@click.option(
    "--report",
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="FILE.html",
    help="Also write a page with the confusion matrix and the reliability plot.",
)
def evaluate(
    corpus: str,
    model: str,
    split: str | None,
    candidates: tuple[str, ...],
    output_format: str,
    report: Path | None,
) -> None:
    """Score a model on recordings whose performers are known.

    CORPUS is a folder of <performer>/ folders, or a CSV of paths and performers. Recordings that the
    model learned from are left out.
    """
    # Checked first: a slip should neither waste the run nor write a page over the corpus.
    if report and (report.suffix.lower() not in {".html", ".htm"} or not report.parent.is_dir()):
        raise click.BadParameter("name an .html file in a folder that exists.", param_hint="--report")
    from pianoprint.evaluation import run
    from pianoprint.evaluation.summary import omissions, scope

    show_transcribing()
    evaluation = run.evaluate(
        corpus,
        model=model,
        split=split,
        candidates=candidates,
        progress=lambda files: progress(files, len(files)),
    )
    for failure in evaluation.failures:
        remark(f"{failure.file}: {failure.error}")
    for sentence in (scope(evaluation), *omissions(evaluation)):
        (say if output_format == "table" else remark)(sentence)
    try:
        if output_format == "json":
            say_json(evaluation.model_dump())
        else:
            (_table if output_format == "table" else _csv)(evaluation)
    finally:  # `| head` closes the pipe, and the page is still wanted
        if report:
            from pianoprint.reports.evaluation import evaluation_page

            report.write_text(evaluation_page(evaluation), encoding="utf-8", errors="replace")
    if evaluation.failures:
        remark(f"Files that could not be read, and are in no figure: {len(evaluation.failures):,}.")
        sys.exit(1)


def _table(evaluation: Evaluation) -> None:
    from pianoprint.evaluation.summary import sections

    for name, section in sections(evaluation).items():
        say()
        say(section.title)
        say_table([section.header, *section.rows], words=section.words, indent="  ")
        if name == "unscored" and evaluation.strangers.performers:
            say(f"  Unknown to the model: {'; '.join(evaluation.strangers.performers)}")


def _csv(evaluation: Evaluation) -> None:
    figures = ("accuracy", "accuracy_low", "accuracy_high", "top5", "top5_low", "top5_high")
    write = start_csv(("group", "name", "recordings", *figures, "left_out", "caveats"))
    groups: dict[str, dict[str, Score]] = {
        "overall": {"": evaluation},
        "context": evaluation.by_context,
        "length": evaluation.by_length,
        "performer": evaluation.by_performer,
    }
    for group, scores in groups.items():
        for name, score in scores.items():
            first = (score.accuracy, *(score.accuracy_interval or (None, None)))
            five = (score.top5, *(score.top5_interval or (None, None)))
            shares = (value and round(value, 4) for value in (*first, *five))
            omitted = (
                (evaluation.left_out, " | ".join(evaluation.caveats)) if score is evaluation else ("", "")
            )
            write((group, name, score.recordings, *shares, *omitted))
