"""pianoprint transcribe"""

from functools import partial
from pathlib import Path

import click

from pianoprint.errors import InputError
from pianoprint.io.times import clock
from pianoprint_services.cli import options
from pianoprint_services.cli.output import remark, say, say_csv, say_json, say_table
from pianoprint_services.cli.progress import AudioProgress


@click.command()
@click.argument("audio", type=click.Path(dir_okay=False, path_type=Path))
@click.option(
    "-o",
    "--output",
    required=True,
    type=click.Path(dir_okay=False, writable=True, path_type=Path),
    metavar="MIDI",
    help="The file to write.",
)
@options.output_format
def transcribe(audio: Path, output: Path, output_format: str) -> None:
    """Write the piano's notes in an audio file as MIDI.

    Prints the tuning, and where the piano plays.
    """
    _check_output(audio, output)
    from pianoprint.io import disk
    from pianoprint.library import transcription
    from pianoprint.performance.midi import read_midi
    from pianoprint.performance.recording import no_piano
    from pianoprint.settings import read_settings

    try:
        made = transcription.transcribe(audio, progress=partial(AudioProgress(), audio.name))
    except InputError as error:
        raise InputError(f"{audio}: {error}", error.cause) from None
    if output.exists() and not output.is_file():
        output.write_bytes(made.midi)  # a pipe or a device, which must not be replaced
    else:
        with disk.saving("the MIDI file"):
            disk.replace_file(output, made.midi)
    heard, notes = made.audio, len(read_midi(made.midi, limits=read_settings()).performance)
    for warning in heard.warnings if notes else [*heard.warnings, no_piano(heard)]:
        remark(f"warning: {warning}")
    if output_format == "json":
        say_json({"file": str(audio), "output": str(output), "notes": notes, **heard.model_dump(mode="json")})
    elif output_format == "csv":
        rows = ((str(audio), part.start, part.end, part.kind, heard.tuning_cents) for part in heard.stretches)
        say_csv(("file", "start", "end", "kind", "tuning_cents"), rows)
    else:
        say(f"Wrote {notes:,} notes to {output}, from {clock(heard.seconds)} of audio.")
        if heard.tuning_cents is not None:
            say(f"Tuning: {round(heard.tuning_cents):+d} cents from A = 440 Hz.")
        spans = [(f"{clock(part.start)} to {clock(part.end)}", part.kind) for part in heard.stretches]
        say_table(spans, words=2, indent="  ")


def _check_output(audio: Path, output: Path) -> None:
    """Before the work: a slip should neither waste it nor write over a master."""
    from pianoprint.attribution.inputs import holds_audio
    from pianoprint.io.files import Source, is_audio_name

    if is_audio_name(output.name) or (
        output.is_file() and (output.samefile(audio) or holds_audio(Source(output)))
    ):
        message = f"{output} is audio, and is never written over. Name a .mid file."
        raise click.BadParameter(message, param_hint="--output")
    if not output.parent.is_dir():
        raise click.BadParameter(f"there is no folder {output.parent}. Make it first.", param_hint="--output")
