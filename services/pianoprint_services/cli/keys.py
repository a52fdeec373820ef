"""pianoprint keys"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.output import remark, say, say_json
from pianoprint_services.cli.records import say_records

if TYPE_CHECKING:
    from pianoprint.archive.access.keys import Keys
    from pianoprint.settings import Settings


@options.listing
def keys() -> None:
    """Add, list and revoke the server's API keys."""


@keys.command()
@click.argument("name")
@click.option(
    "--scope",
    "scopes",
    multiple=True,
    default=["attribute"],
    show_default=True,
    metavar="SCOPE",
    help="attribute, curate, train or admin. Repeat it, or use commas, for several.",
)
@click.option(
    "--rate-limit",
    type=click.IntRange(1, 10**9),
    metavar="N",
    help="Requests a minute.  [default: the server's PIANOPRINT_RATE_LIMIT]",
)
def add(name: str, scopes: tuple[str, ...], rate_limit: int | None) -> None:
    """Make a key and print it, this once. NAME is recorded with its holder's decisions."""
    from pianoprint.archive.access.caller import SCOPES
    from pianoprint.archive.access.key import KeyRequest

    named = ",".join(scopes).lower().replace(",", " ").split()
    if not named or not set(named) <= set(SCOPES):
        raise click.BadParameter(
            f"{','.join(scopes)!r}. Choose from {', '.join(SCOPES)}.", param_hint="--scope"
        )
    key = _keys().add(KeyRequest.model_validate({"name": name, "scopes": named, "rate_limit": rate_limit}))
    say(key.key)
    remark(f'This is the key "{key.name}" ({", ".join(key.scopes)}). Keep it: it cannot be shown again.')
    remark("Every caller of the server needs a key, on this machine too.")


@keys.command("list")
@options.output_format
def list_keys(output_format: str) -> None:
    """List the keys, without their secrets, as `pianoprint keys` does."""
    from pydantic import create_model

    from pianoprint.archive.access.key import Key

    found = _keys().list()
    if output_format == "json":
        say_json(*found)
    else:
        flat = create_model("Flat", __base__=Key, scopes=(str, ...))
        rows = [flat.model_validate(dict(key, scopes=" ".join(key.scopes))) for key in found]
        say_records(flat, rows, output_format)


@keys.command()
@click.argument("key", metavar="NAME_OR_ID")
def revoke(key: str) -> None:
    """Revoke a key and end its sessions. Running servers notice within about a second."""
    say(f'Revoked the key "{_keys().revoke(key).name}".')


@keys.command()
@click.argument("names", metavar="NAME_OR_ID...", nargs=-1, required=True)
def resume(names: tuple[str, ...]) -> None:
    """Let keys work again that a restore has suspended."""
    stored = _keys()
    for name in names:
        say(f'Resumed the key "{stored.resume(name).name}".')


@keys.command()
@click.option("--link", metavar="URL", help="Print a link that signs a browser in to the server at URL.")
@click.option("--renew", is_flag=True, help="Replace the key, which ends its sessions.")
def owner(link: str | None, renew: bool) -> None:
    """Print the owner's key, which has every scope. It is made if there is none."""
    from pianoprint.archive.access.owner import make_owner_key, sign_in_link

    settings = _settings()
    if settings.admin_key:
        raise click.ClickException(
            "PIANOPRINT_ADMIN_KEY is set, and takes the owner's key's place. Use that."
        )
    key = make_owner_key(settings.home, renew=renew)
    say(sign_in_link(link if "://" in link else f"http://{link}", key) if link else key)


@keys.command()
@options.yes
def reset(yes: bool) -> None:
    """Forget every key that was added. The owner's stays."""
    if not yes:
        click.confirm("Forget every key that was added?", abort=True, err=True)
    _keys().reset()
    say("Forgot every key. Restart the server, and sign in as its owner.")


def _settings() -> Settings:
    from pianoprint.archive.access.restoring import suspend_restored_keys
    from pianoprint.settings import read_settings

    suspend_restored_keys(settings := read_settings())
    return settings


def _keys() -> Keys:
    from pianoprint.archive.access.keys import Keys
    from pianoprint.archive.database.connection import Database

    database = Database(_settings())
    click.get_current_context().call_on_close(database.close)
    return Keys(database)
