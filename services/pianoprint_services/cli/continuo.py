"""pianoprint continuo"""

import sys

import click

from pianoprint.errors import InputError
from pianoprint_services.cli import options
from pianoprint_services.cli.continuo_evaluate import evaluate
from pianoprint_services.cli.output import remark, say, say_csv, say_json, say_table, start_csv
from pianoprint_services.cli.progress import show_transcribing

COLUMNS = ("file", "performer", "confidence", "nearest", "probability", "reasons", "warnings", "error")


@click.group(commands=[evaluate])
def continuo() -> None:
    """Align continuo takes to their bass, and name the player."""


@continuo.command()
@click.argument("score")
@click.argument("performance")
@click.option(
    "--window", type=float, metavar="SECONDS", help="Notes this close are one chord.  [default: 0.035]"
)
@options.output_format
def align(score: str, performance: str, window: float | None, output_format: str) -> None:
    """Print each bass note with its onset and its griff.

    SCORE is MusicXML or MIDI. PERFORMANCE is MIDI, audio, or a .match file that has the alignment.
    """
    from pianoprint.continuo.answer import BassNote
    from pianoprint.continuo.griffs import WINDOW
    from pianoprint.library.continuo import align_continuo

    show_transcribing()
    found = align_continuo(score, performance, window=WINDOW if window is None else window)
    for warning in found.warnings:
        remark(warning)
    if output_format == "json":
        say_json(*map(dict, found.bass))
    elif output_format == "csv":
        say_csv(list(BassNote.model_fields), (dict(note).values() for note in found.bass))
    else:
        rows = [
            (n.score_note, n.bar, str(n.pitch), "-" if n.onset is None else f"{n.onset:.3f}", n.griff)
            for n in found.bass
        ]
        say_table([("note", "bar", "pitch", "onset", "griff"), *rows], words=5)


@continuo.command()
@click.argument("score")
@click.argument("performances", nargs=-1, required=True, metavar="PERFORMANCE...")
@click.option("--model", required=True, metavar="NAME", help="One that `train --recipe continuo` made.")
@options.output_format
def attribute(score: str, performances: tuple[str, ...], model: str, output_format: str) -> None:
    """Tell who played each take of a score."""
    from pianoprint.continuo.answering import attribute_take, take_of
    from pianoprint.continuo.model import PlayerModel
    from pianoprint.settings import read_settings
    from pianoprint.store.registry import Registry

    settings = read_settings()
    players = Registry(settings.home).open(model, PlayerModel)
    write = start_csv(COLUMNS) if output_format == "csv" else None
    show_transcribing()
    failed = False
    for file in performances:
        try:
            answer = attribute_take(take_of(score, file, limits=settings), players)
        except InputError as error:
            failed = True
            if output_format == "json":
                say_json({"file": file, "error": str(error)})
            elif write:
                write(map({"file": file, "error": str(error)}.get, COLUMNS))
            else:
                remark(str(error))
            continue
        if output_format == "json":
            say_json({"file": file, **answer.model_dump(mode="json")})
        elif write:
            first, notes = answer.ranking[0], map(" ".join, (answer.reasons, answer.warnings))
            write(
                (file, answer.performer, answer.confidence, first.performer, first.probability, *notes, None)
            )
        else:
            say(f"{file}: {answer.performer or 'no name'} (confidence: {answer.confidence})")
            say_table([(one.performer, f"{one.probability:.3f}") for one in answer.ranking[:5]], indent="  ")
            for line in (*answer.reasons, *answer.warnings):
                say(f"  {line}")
    if failed:
        sys.exit(1)
