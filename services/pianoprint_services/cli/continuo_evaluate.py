"""pianoprint continuo evaluate"""

from __future__ import annotations

import io
import sys
from pathlib import Path
from typing import TYPE_CHECKING

import click

from pianoprint.errors import InputError
from pianoprint_services.cli import options
from pianoprint_services.cli.output import remark, say, say_csv, say_json, say_table
from pianoprint_services.cli.progress import counter, show_transcribing

if TYPE_CHECKING:
    from pianoprint.continuo.corpus import Takes
    from pianoprint.continuo.findings import Findings, Result

WARNINGS_SHOWN = 8  # most takes miss a bass note or two, which must not bury the files that failed
COLUMNS = (
    *("representation", "accuracy", "test", "kernel", "tested", "chance"),
    *("five_fold", "piece_left_out", "vocabulary"),
)


@click.command()
@click.argument("corpus", type=click.Path(path_type=Path))
@click.option(
    "--kernel",
    type=click.Choice(["linear", "polynomial", "rbf", "sigmoid"], case_sensitive=False),
    default="linear",
    show_default=True,
    help="The kernel whose figures are printed.",
)
@click.option(
    "--window", type=float, metavar="SECONDS", help="Notes this close form one vector.  [default: 0.035]"
)
@click.option("--realign", is_flag=True, help="Align every MIDI file, even where it has a .match file.")
@click.option(
    "--report",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE.html",
    help="Run every experiment, and write a page of plots and tables.",
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Run every experiment, and write the page with its figures as CSV and JSON.",
)
@click.option(
    "--segment",
    "segments",
    type=click.IntRange(min=1),
    multiple=True,
    metavar="NOTES",
    help="A length of segment for the report, in place of 1, 2, 4 and 8. Give it once for each.",
)
@click.option(
    "--note", metavar="NOTE", help="Only list each player's griffs at this bass note: its id or number."
)
@click.option("--piece", metavar="NAME", help="The piece that --note is in. Without it, every piece.")
@click.option("--shuffle-labels", is_flag=True, help="Shuffle the players' names, to see what chance gets.")
@click.option("--seed", type=click.IntRange(min=0), default=0, help="For the folds and the shuffle.")
@options.output_format
def evaluate(
    *,
    corpus: Path,
    kernel: str,
    window: float | None,
    realign: bool,
    report: Path | None,
    out: Path | None,
    segments: tuple[int, ...],
    note: str | None,
    piece: str | None,
    shuffle_labels: bool,
    seed: int,
    output_format: str,
) -> None:
    """Test how well players can be told apart by their griffs and their touch.

    CORPUS is a folder or zip with Performances/<player>/<player>_<piece>_cembalo_<take>.mid beside Scores/,
    or a CSV with the columns player, score and file.
    """
    from pianoprint.continuo.corpus import read_takes
    from pianoprint.continuo.griffs import LONGEST_WINDOW, WINDOW
    from pianoprint.settings import read_settings

    if piece and not note:
        raise click.UsageError("--piece says where to look for --note. Give both.")
    if note and (report or out or shuffle_labels):
        raise click.UsageError("--note only lists griffs. Ask for the experiments in another run.")
    settings = read_settings()
    window = WINDOW if window is None else window
    if not 0 <= window <= LONGEST_WINDOW:
        raise click.BadParameter(
            f"{window:g} is not from 0 to {LONGEST_WINDOW:g} seconds. For 35 ms, write 0.035.",
            param_hint="--window",
        )
    # Before the work, so that a folder that cannot be made costs none.
    for folder in filter(None, (out, report and report.parent)):
        folder.mkdir(parents=True, exist_ok=True)

    show_transcribing()
    takes = read_takes(corpus, limits=settings, progress=counter("take"), use_matches=not realign)
    for warning in takes.warnings[:WARNINGS_SHOWN]:
        remark(warning)
    if unshown := takes.warnings[WARNINGS_SHOWN:]:
        remark(f"More warnings: {len(unshown):,}. --report lists them all.")
    for problem in takes.problems:
        remark(problem)
    if note:
        _say_griffs(takes, piece, note, window, output_format)
    else:
        from pianoprint_workers.continuo.experiments import study
        from pianoprint_workers.continuo.places import SEGMENTS

        findings = study(
            takes,
            window=window,
            kernels=[kernel],
            everything=bool(report or out),
            segments=sorted(set(segments)) or SEGMENTS,
            shuffled=shuffle_labels,
            seed=seed,
            say=remark,
        )
        _say_results(findings, [r for r in findings.results if r.kernel == kernel], output_format)
        if report or out:
            _write(findings, report, out)
    if takes.problems:
        sys.exit(1)


def _say_results(findings: Findings, results: list[Result], output_format: str) -> None:
    if output_format == "json":
        return say_json(*results)
    if output_format == "csv":
        return say_csv(COLUMNS, ([getattr(result, column) for column in COLUMNS] for result in results))
    first = results[0]
    say(
        f"{findings.takes:,} takes by {len(findings.players)} players, {first.kernel} SVM"
        f"{', names shuffled' if findings.shuffled else ''}. Chance is {first.chance:.2f}."
    )
    rows = {
        "five-fold, all pieces": [result.five_fold for result in results],
        **{f"five-fold, {p}": [r.five_fold_by_piece[p] for r in results] for p in first.five_fold_by_piece},
        "a piece left out": [result.piece_left_out for result in results],
    }
    if first.test != "five-fold":
        say("Nobody plays a piece twice, so five folds can fall below chance. Go by the piece left out.")
    say()
    figures = [[test, *(f"{a:.2f}" for a in row)] for test, row in rows.items() if None not in row]
    sizes = ["vocabulary", *("-" if r.vocabulary is None else f"{r.vocabulary:,}" for r in results)]
    say_table([["", *(result.representation for result in results)], *figures, sizes])


def _say_griffs(takes: Takes, piece: str | None, wanted: str, window: float, output_format: str) -> None:
    from pianoprint.continuo.corpus_listing import called
    from pianoprint.reports.continuo_tables import GRIFF_COLUMNS, griff_rows
    from pianoprint_workers.continuo.places import notes_of

    names = sorted({take.piece for take in takes.takes})
    if not (chosen := called(piece, names) if piece else names):
        raise InputError(
            f'No piece "{piece or ""}" has takes here. Choose from: {", ".join(names)}.', "no-piece"
        )
    found = []
    for name in chosen:
        notes = notes_of([take for take in takes.takes if take.piece == name], window=window)
        named = [n for n in notes if n.score_note == wanted] or [n for n in notes if str(n.number) == wanted]
        found += [(name, note) for note in named]
    if not found:
        message = f'No bass note "{wanted}". Give its number from 1, or the id that `continuo align` prints.'
        raise InputError(message, "no-note")
    rows = [row for name, note in found for row in griff_rows(name, note)]
    if output_format == "table":
        say_table([GRIFF_COLUMNS, *(list(map(str, row)) for row in rows)], words=len(GRIFF_COLUMNS) - 1)
    elif output_format == "json":
        say_json(*(dict(zip(GRIFF_COLUMNS, row, strict=True)) for row in rows))
    else:
        say_csv(GRIFF_COLUMNS, rows)


def _write(findings: Findings, report: Path | None, out: Path | None) -> None:
    from pianoprint.io.disk import replace_file
    from pianoprint.io.tables import TableWriter
    from pianoprint.reports.continuo import continuo_page
    from pianoprint.reports.continuo_tables import tables

    page = continuo_page(findings)
    files = {report: page} if report else {}
    if out:
        files |= {out / "report.html": page, out / "findings.json": findings.model_dump_json()}
        for name, (header, *rows) in tables(findings).items():
            text = io.StringIO()
            writer = TableWriter(text, map(str, header))
            for row in rows:
                writer.write(row)
            files[out / f"continuo-{name}.csv"] = text.getvalue()
    for path, content in files.items():
        replace_file(path, content.encode())
    remark(f"Wrote {' and '.join(str(path) for path in (report, out) if path)}")
