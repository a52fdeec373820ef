"""pianoprint attribute"""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from itertools import groupby
from statistics import fmean
from typing import TYPE_CHECKING

import click

from pianoprint.io.times import clock
from pianoprint_services.cli import options
from pianoprint_services.cli.output import (
    pad,
    plain,
    remark,
    say,
    say_csv,
    say_file,
    say_json,
    say_table,
    width,
)
from pianoprint_services.cli.progress import progress, show_transcribing

if TYPE_CHECKING:
    from pianoprint.attribution.answer import Input, Ranked
    from pianoprint.attribution.model import PerformerModel
    from pianoprint.attribution.result import Result

RECORDS = ("marcxml", "pbcore", "linked-art")


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@options.model
@options.candidates
@click.option("--top", type=click.IntRange(min=1), metavar="N", help="Performers to rank.  [default: 5]")
@options.start
@options.end
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv", *RECORDS], case_sensitive=False),
    default="table",
    show_default=True,
    help="json prints one object a line. The last three are catalogue records.",
)
def attribute(
    paths: tuple[str, ...],
    model: str,
    candidates: tuple[str, ...],
    top: int | None,
    start: float | None,
    end: float | None,
    output_format: str,
) -> None:
    """Name the pianist in MIDI and audio files, folders and zips.

    A bad file is reported and the others go on; the exit status is then 1.
    """
    options.check_span(start, end)
    from pianoprint.attribution.result import row_header
    from pianoprint.io.files import skipped_note
    from pianoprint.library.collection import attribute_paths

    places = top or 5
    files = attribute_paths(paths, model=model, candidates=candidates, top=places, start=start, end=end)
    for note in skipped_note(files.skipped):
        remark(note)
    show_transcribing()
    failed = 0

    def results() -> Iterator[Result]:
        nonlocal failed
        for result in progress(files, len(files), printing=sys.stdout.isatty() or output_format == "table"):
            failed += result.error is not None
            if result.error and output_format not in ("json", "csv"):
                remark(f"{result.file}: {result.error}")
            if not result.error or output_format != "table":
                yield result

    performers = files.candidates or files.model.performers
    if output_format in RECORDS:
        _records(results(), output_format, files.model)
    elif output_format == "csv":
        ranked = min(places, len(performers))
        say_csv(row_header(ranked), (result.as_row(ranked) for result in results()))
    elif output_format == "json":
        for result in results():
            say_json(result.as_json())
    elif len(files) == 1 or top:
        for result in results():
            _in_full(result)
    else:
        _in_brief(results(), max(map(width, performers)))
    if failed:
        if len(files) > 1 or output_format != "table":
            remark(f"{failed:,} of {len(files):,} files could not be read.")
        sys.exit(1)


def _records(results: Iterable[Result], output_format: str, model: PerformerModel) -> None:
    from pianoprint.catalogue.exports import export
    from pianoprint.catalogue.identifiers import performer_uris
    from pianoprint.catalogue.item import Item
    from pianoprint.settings import read_settings

    items = (
        Item(
            number=number,
            status="failed" if result.error else "attributed",
            file=plain(result.file),
            attribution=result.attribution,
            attributed=datetime.now(UTC),
            error=plain(str(result.error)) if result.error else None,
        )
        for number, result in enumerate(results, 1)
    )
    say_file(export(items, output_format, uris=performer_uris(model.folder, read_settings().home)))


def _in_brief(results: Iterable[Result], longest: int) -> None:
    """A line for each file. Its name comes last, so that the columns line up before all are known."""

    def line(performer: str, confidence: str, probability: str, file: str) -> None:
        say(f"{pad(performer, max(longest + 2, 9))}  {confidence:<10}  {probability:>11}  {file}")

    line("performer", "confidence", "probability", "file")
    for result in results:
        answer = result.attribution
        assert answer
        file = result.file + " (from audio)" * (answer.input.source == "audio")
        for first in answer.ranking[:1]:
            line(answer.performer or f"({first.performer})", answer.confidence, f"{first.overall:.3f}", file)
        if not answer.ranking:
            line("(no piano)", answer.confidence, "", file)
        for warning in answer.warnings:
            say(f"    warning: {warning}")
        if answer.mixed or answer.performer is None:
            for reason in answer.reasons:
                say(f"    {reason}")


def _in_full(result: Result) -> None:
    answer = result.attribution
    assert answer
    say_heading(result.file, answer.input)
    say(f"  {answer.performer or 'Nobody named'}, confidence {answer.confidence}")
    for reason in answer.reasons:
        say(f"  {reason}")
    for warning in answer.warnings:
        say(f"  warning: {warning}")
    say_ranking(answer.ranking)
    if answer.mixed:
        say("  Nearest of those ranked in each part, and the mean probability among everyone:")
        for performer, group in groupby(answer.segments, key=lambda segment: segment.performer):
            segments = list(group)
            fit = fmean(segment.overall or 0 for segment in segments)
            say(f"    {clock(segments[0].start)} to {clock(segments[-1].end)}  {performer}  {fit:.3f}")


def say_heading(file: str, heard: Input) -> None:
    source = ", from audio" * (heard.source == "audio")
    if heard.audio and heard.audio.tuning_cents is not None:
        source += f" tuned {round(heard.audio.tuning_cents):+d} cents"
    say(f"{file} ({heard.notes:,} notes, {clock(heard.seconds)}{source})")


def say_ranking(ranking: Sequence[Ranked]) -> None:
    """The probabilities among everyone, and after them any different share of a shortlist."""
    rows = [(one.performer, f"{one.overall:.3f}", f"{one.probability:.3f}") for one in ranking]
    if all(overall == share for _, overall, share in rows):
        say_table([row[:2] for row in rows], indent="    ")
    else:
        say_table([("", "among everyone", "of the shortlist"), *rows], indent="    ")
