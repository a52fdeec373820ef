"""A model's card, laid out for a terminal."""

from __future__ import annotations

import textwrap
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

from pianoprint_services.cli.output import say, say_table

if TYPE_CHECKING:
    from pianoprint.models.manifest import ModelCard


def say_card(card: ModelCard) -> None:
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
    performers = []
    for p in card.performers:
        counts = (p.recordings, p.albums, p.minutes, *(p.contexts.get(context, 0) for context in contexts))
        performers.append((p.name, *(f"{count:,.0f}" for count in counts)))
    if performers:
        say()
        say_table([("Performers", "recordings", "albums", "minutes", *contexts), *_indented(performers)])
    origin = flatten(card.provenance.model_dump(mode="json", exclude_none=True))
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


def flatten(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if not isinstance(value, dict | list):
        yield path, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value, 1):
        yield from flatten(item, f"{path}.{key}" if path else str(key))
