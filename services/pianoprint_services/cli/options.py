"""The options that several commands take."""

from collections.abc import Callable

import click

from pianoprint.errors import InputError


def _seconds(context: click.Context, parameter: click.Parameter, value: str | None) -> float | None:
    if value is None:
        return None
    from pianoprint.io.tables import parse_seconds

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


start = click.option("--start", callback=_seconds, metavar="TIME", help="Hear from here: seconds, or m:ss.")
end = click.option("--end", callback=_seconds, metavar="TIME", help="Hear up to here.")
limit = click.option(
    "--limit", type=click.IntRange(1, 10**6), default=100, show_default=True, help="How many."
)
yes = click.option("--yes", is_flag=True, help="Do not ask first.")


def check_span(start: float | None, end: float | None) -> None:
    if end is not None and end <= (start or 0):
        raise click.UsageError(f"--end, {end:g} s, must come after --start, {start or 0:g} s.")


def listing(declared: Callable[[], None]) -> click.Group:
    """A group that runs its `list` when no command is named. `--format` may also stand before a command."""

    @click.group(declared.__name__, help=declared.__doc__, invoke_without_command=True)
    @output_format
    @click.pass_context
    def group(context: click.Context, output_format: str) -> None:
        if context.invoked_subcommand is None:
            context.invoke(group.commands["list"], output_format=output_format)
        else:
            context.default_map = {context.invoked_subcommand: {"output_format": output_format}}

    return group
