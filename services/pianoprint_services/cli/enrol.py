"""pianoprint enrol"""

import click

from pianoprint_services.cli import options, train


@click.command()
@click.argument("corpus")
@train.model_name
@click.option("--base", default="default", show_default=True, metavar="MODEL", help="The model to add to.")
@train.seed
@train.detach
@options.output_format
def enrol(corpus: str, name: str, base: str, seed: int | None, detach: bool, output_format: str) -> None:
    """Publish a model that knows another's performers and yours.

    CORPUS is what `pianoprint train` takes, with three or more recordings of each new performer.
    """
    train.run_training(corpus, name, "enrol", {"base": base, "seed": seed}, None, detach, output_format)
