"""pianoprint storage"""

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.output import say, say_table
from pianoprint_services.cli.records import say_records


@click.command()
@options.output_format
def storage(output_format: str) -> None:
    """Show how much is stored, and the quota."""
    from pianoprint.settings import read_settings
    from pianoprint.store.quota import Use, measure

    settings = read_settings()
    use = measure(settings)
    if output_format != "table":
        say_records(Use, [use], output_format)
        return
    sizes = use.model_dump(exclude={"retention_days"})
    say_table([("", "bytes"), *((kind, f"{size:,}") for kind, size in sizes.items())])
    kept = f"for {use.retention_days:g} days" if use.retention_days else "until they are deleted"
    say()
    say(f"The home folder is {settings.home}. Ended jobs are kept {kept}.")
