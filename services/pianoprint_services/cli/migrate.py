"""pianoprint migrate"""

from contextlib import closing

import click


@click.command()
def migrate() -> None:
    """Create the database's tables, or bring them up to date."""
    from pianoprint.archive.database.connection import Database
    from pianoprint.archive.database.schema import REVISION
    from pianoprint.settings import read_settings

    with closing(Database(read_settings())) as database, database.transaction():
        click.echo(f"The database is up to date, at format {REVISION}.")
