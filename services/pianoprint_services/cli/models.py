"""pianoprint models"""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.output import say, say_json, say_table, start_csv

if TYPE_CHECKING:
    from pianoprint.store.manifest import ModelCard
    from pianoprint.store.registry import Registry


@click.group(invoke_without_command=True)
@options.output_format
@click.pass_context
def models(context: click.Context, output_format: str) -> None:
    """List the models, or show one's card."""
    if context.invoked_subcommand is None:
        context.invoke(list_models, output_format=output_format)


@models.command("list")
@options.output_format
def list_models(output_format: str) -> None:
    """List the models, as `pianoprint models` does."""
    from pianoprint.store.manifest import ModelSummary

    summaries = [summary.model_dump(mode="json") for summary in _registry().summaries()]
    header = list(ModelSummary.model_fields)
    if output_format == "json":
        for summary in summaries:
            say_json(summary)
    elif output_format == "csv":
        write = start_csv(header)
        for summary in summaries:
            write(summary.values())
    else:
        rows = [[textwrap.shorten(str(cell), 70, placeholder=" …") for cell in s.values()] for s in summaries]
        say_table([header, *rows], words=len(header))


@models.command()
@click.argument("name")
@options.output_format
def show(name: str, output_format: str) -> None:
    """Show a model's card: its figures, limits, performers and origin."""
    card = _registry().card(name)
    if output_format == "json":
        say_json(card.model_dump(mode="json"))
    elif output_format == "csv":
        write = start_csv(("field", "value"))
        for row in _flatten(card.model_dump(mode="json")):
            write(row)
    else:
        _say_card(card)


def _registry() -> Registry:
    from pianoprint.settings import read_settings
    from pianoprint.store.registry import Registry

    return Registry(read_settings().home)


def _say_card(card: ModelCard) -> None:
    from pianoprint.evaluation.summary import share, span

    say(f"{card.name}, version {card.version} ({card.kind})")
    _say_paragraphs("About", [card.description])
    if card.figures:
        figures = [(f.name, share(f.value), span(f.interval), f"{f.count:,}") for f in card.figures]
        say()
        say_table([("Figures", "value", "95% interval", "count"), *_indented(figures)])
    _say_paragraphs("Limits", card.limits)
    _say_paragraphs("Licence and credits", [card.licence, *card.credits])
    contexts = sorted({context for performer in card.performers for context in performer.contexts})
    performers = [
        (
            p.name,
            *(
                f"{n:,.0f}"
                for n in (p.recordings, p.albums, p.minutes, *(p.contexts.get(c, 0) for c in contexts))
            ),
        )
        for p in card.performers
    ]
    say()
    say_table([("Performers", "recordings", "albums", "minutes", *contexts), *_indented(performers)])
    origin = _flatten(card.provenance.model_dump(mode="json", exclude_none=True))
    say()
    say_table([("Provenance", ""), *_indented([(field, str(value)) for field, value in origin])], words=2)


def _say_paragraphs(title: str, paragraphs: list[str]) -> None:
    if any(paragraphs):
        say()
        say(title)
    for paragraph in paragraphs:
        for line in textwrap.wrap(paragraph, 100, initial_indent="  ", subsequent_indent="    "):
            say(line)


def _indented(rows: Sequence[tuple[str, ...]]) -> list[tuple[str, ...]]:
    return [("  " + first, *rest) for first, *rest in rows]


def _flatten(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
        yield from _flatten(item, f"{path}.{key}" if path else str(key))
