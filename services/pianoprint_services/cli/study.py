"""pianoprint study"""

import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from pianoprint.errors import InputError
from pianoprint_services.cli.output import remark, say
from pianoprint_services.cli.progress import LOG_SECONDS
from pianoprint_workers.study import PARTS

CHECKPOINTS = ".parts"


@click.command()
@click.argument("corpus")
@click.option(
    "--out",
    required=True,
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Where the report and the tables go.",
)
@click.option(
    "--part",
    "parts",
    multiple=True,
    type=click.Choice(list(PARTS), case_sensitive=False),
    metavar="NAME",
    help=f"One of {', '.join(PARTS)}. Repeat it for each.  [default: all]",
)
@click.option(
    "--performer", "performers", multiple=True, metavar="NAME", help="Study only these. Repeat it for each."
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**32 - 1),
    metavar="N",
    help="Fixes the split and every random choice.  [default: 0]",
)
@click.option(
    "--iterations",
    type=click.IntRange(10, 100_000),
    metavar="N",
    help="Permutations, subsets and LIME samples.  [default: 1000]",
)
@click.option(
    "--domain-model", metavar="NAME", help="The model whose domains are masked.  [default: multi-input]"
)
@click.option("--roll-model", metavar="NAME", help="The model that LIME explains.  [default: resnet]")
def study(corpus: str, out: Path, **given: Any) -> None:
    """Run the fingerprints paper's analyses on a corpus.

    CORPUS is a folder of <performer>/ folders, a CSV or a zip. Run again with the same FOLDER, the study goes
    on from the parts that are done.
    """
    from pianoprint.settings import read_settings
    from pianoprint.store.studies import CONTENTS, REPORT, TABLES
    from pianoprint_workers.recipes.run import Run
    from pianoprint_workers.study.options import StudyOptions

    settings, out = read_settings(), out.expanduser()
    options = StudyOptions(**{name: value for name, value in given.items() if value is not None})
    options.check_models(settings.home)
    if not (out / CHECKPOINTS).is_dir() and (
        taken := [n for n in (REPORT, TABLES, CONTENTS) if (out / n).exists()]
    ):
        raise InputError(f'"{out / taken[0]}" exists, and no study made it. Choose another folder for --out.')

    from pianoprint_workers.study.run import run_study

    run = Run(Path(corpus).expanduser(), out / CHECKPOINTS, settings, _Progress())
    with _showing_log():
        contents = run_study(run, options, out)
    say(str(out / REPORT))
    # Of a whole study, the parts that suit the corpus are enough; a part that was asked for by name must run.
    skipped = [outcome.part for outcome in contents.parts if outcome.skipped]
    if set(skipped) & set(options.parts) or len(skipped) == len(contents.parts):
        raise SystemExit(1)


class _Progress:
    def __init__(self) -> None:
        self._stage, self._at = "", 0.0

    def __call__(self, progress: float, stage: str, metrics: Mapping[str, float] | None = None) -> None:
        if stage != self._stage or time.monotonic() - self._at > LOG_SECONDS:
            self._stage, self._at = stage, time.monotonic()
            remark(f"{progress:4.0%} {stage}")


class _Remarks(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        remark(record.getMessage())


@contextmanager
def _showing_log() -> Iterator[None]:
    """Show what a job would log, such as the files that could not be read."""
    logger, handler = logging.getLogger("pianoprint_workers"), _Remarks()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        yield
    finally:
        logger.removeHandler(handler)
