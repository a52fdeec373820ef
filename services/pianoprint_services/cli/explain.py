"""pianoprint explain"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from pianoprint.errors import InputError
from pianoprint.io.times import clock
from pianoprint_services.cli import options
from pianoprint_services.cli.attribute import say_heading, say_ranking
from pianoprint_services.cli.output import say, say_json, say_table, start_csv
from pianoprint_services.cli.progress import show_transcribing

if TYPE_CHECKING:
    from pianoprint.explanation.answer import Explanation, FoundShape, Passage

SHOWN_TIMES = 4


@click.command()
@click.argument("path", metavar="PATH")
@click.option("--performer", metavar="NAME", help="Whom to explain.  [default: the first ranked]")
@options.model
@options.candidates
@options.start
@options.end
@options.output_format
def explain(
    path: str,
    performer: str | None,
    model: str,
    candidates: tuple[str, ...],
    start: float | None,
    end: float | None,
    output_format: str,
) -> None:
    """Say what in one recording speaks for and against a pianist."""
    options.check_span(start, end)
    from pianoprint.library.recording import explain

    show_transcribing()
    try:
        answer = explain(path, performer=performer, model=model, candidates=candidates, start=start, end=end)
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name one recording in it.") from None
    if output_format == "json":
        say_json({"file": path, **answer.model_dump(mode="json")})
    elif output_format == "csv":
        _csv(answer)
    else:
        _table(path, answer)


def _csv(answer: Explanation) -> None:
    write = start_csv(["performer", "part", "what", "start", "end", "weight", "ratio", "sentence"])
    who = answer.performer
    write([who, "summary", None, None, None, answer.lead, None, answer.summary])
    for domain, said in answer.domains.items():
        write([who, domain, said.source, None, None, said.effect, None, said.sentence])
    for side, passages in (("for", answer.passages_for), ("against", answer.passages_against)):
        for passage in passages:
            write([who, "passage", side, passage.start, passage.end, passage.weight, None, None])
    for shape in (*answer.patterns, *answer.voicings):
        for place in shape.occurrences:
            write([who, shape.kind, shape.words, place.start, place.end, None, shape.ratio, shape.sentence])
    contrast = answer.contrast
    write([contrast.first, "contrast", contrast.second, None, None, contrast.lead, None, contrast.sentence])
    for caveat in answer.caveats:
        write([who, "caveat", None, None, None, None, None, caveat])


def _table(path: str, answer: Explanation) -> None:
    def passages(title: str, named: Sequence[Passage]) -> None:
        if named:
            say(f"  {title}")
            say_table(
                [(f"{clock(p.start)} to {clock(p.end)}", f"{p.weight:+.2f}") for p in named], indent="    "
            )

    def shapes(title: str, found: Sequence[FoundShape]) -> None:
        if found:
            say(f"  {title}")
        for shape in found:
            times = list(dict.fromkeys(clock(place.start) for place in shape.occurrences))
            more = " and later" if len(times) > SHOWN_TIMES else ""
            say(f"    {shape.ratio:4.1f}x  {shape.words}: {' '.join(shape.names)}")
            say(f"           at {', '.join(times[:SHOWN_TIMES])}{more}")

    heard = answer.attribution
    say_heading(path, heard.input)
    for line in (answer.summary, *heard.reasons, *(f"warning: {warning}" for warning in heard.warnings)):
        say(f"  {line}")
    say_ranking(heard.ranking)
    say()
    say(f"{answer.performer}: lead {answer.lead:+.2f} in log odds, and what it owes to each part")
    say("  Domains")
    for domain, said in answer.domains.items():
        effect = "" if said.effect is None else f"{said.effect:+.2f}"
        say(f"    {domain:<8} {effect:>6}  {said.sentence}")
    passages("Passages for", answer.passages_for)
    passages("Passages against", answer.passages_against)
    shapes("Typical patterns, and their use against the others'", answer.patterns)
    shapes("Typical voicings, and their use against the others'", answer.voicings)
    contrast = answer.contrast
    say()
    say(contrast.sentence)
    passages(f"Passages for {contrast.first}", contrast.passages_for_first)
    passages(f"Passages for {contrast.second}", contrast.passages_for_second)
    shapes(f"More like {contrast.first}", contrast.shapes_for_first)
    shapes(f"More like {contrast.second}", contrast.shapes_for_second)
    say()
    for caveat in answer.caveats:
        say(caveat)
