"""The options that several commands take."""

import click

from pianoprint.errors import InputError


def seconds(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    from pianoprint.tables import parse_seconds

    try:
        return parse_seconds(value)
    except InputError as error:
        raise click.BadParameter(str(error)) from None


model = click.option(
    "--model", default="default", show_default=True, metavar="NAME", help="The model to ask."
)
candidates = click.option(
    "--candidate",
    "candidates",
    multiple=True,
    metavar="NAME",
    help="Rank only a shortlist. Give it once for each performer.",
)
output_format = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json", "csv"], case_sensitive=False),
    default="table",
    show_default=True,
    help="json prints one object a line.",
)
