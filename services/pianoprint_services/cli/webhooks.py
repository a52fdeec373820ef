"""pianoprint webhooks"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from pianoprint_services.cli import options
from pianoprint_services.cli.jobs import open_records
from pianoprint_services.cli.output import remark, say, say_table
from pianoprint_services.cli.records import say_records

if TYPE_CHECKING:
    from pianoprint.archive.webhooks.endpoint import DeliveryState
    from pianoprint.archive.webhooks.endpoints import Endpoints

STATES = click.Choice(["pending", "delivered", "failed"], case_sensitive=False)


@options.listing
def webhooks() -> None:
    """Tell other programs when a job ends."""


@webhooks.command()
@click.argument("url")
@options.output_format
def add(url: str, output_format: str) -> None:
    """Add an address that PIANOPRINT_WEBHOOK_HOSTS allows, and print its secret."""
    from pianoprint.settings import read_settings

    added = _endpoints().add(url, allowed=read_settings().webhook_hosts)
    if output_format == "table":
        say_table([("id", added.id), ("url", added.url), ("secret", added.secret)], words=2)
    else:
        say_records(type(added), [added], output_format)
    remark("Give the secret to the receiver now. It is not shown again.")


@webhooks.command("list")
@options.output_format
def list_webhooks(output_format: str) -> None:
    """List the addresses, as `pianoprint webhooks` does."""
    from pianoprint.archive.webhooks.endpoint import Endpoint

    found = _endpoints().all()
    if output_format != "table":
        say_records(Endpoint, found, output_format)
    elif found:
        say_table([("id", "url"), *((endpoint.id, endpoint.url) for endpoint in found)], words=2)
    else:
        remark("There are no webhooks. `pianoprint webhooks add URL` adds one.")


@webhooks.command()
@click.argument("webhook")
def remove(webhook: str) -> None:
    """Remove a webhook by its id, with its deliveries, sent or not."""
    _endpoints().remove(webhook)
    say(f'Removed the webhook "{webhook}".')


@webhooks.command()
@click.argument("webhook", required=False)
@click.option("--state", type=STATES, help="Only deliveries in this state.")
@options.limit
@options.output_format
def deliveries(webhook: str | None, state: DeliveryState | None, limit: int, output_format: str) -> None:
    """List what was sent or is owed, newest first: to one webhook, or to all."""
    from pianoprint.archive.webhooks.endpoint import Delivery

    say_records(Delivery, _endpoints().deliveries(webhook, state=state, limit=limit), output_format)


def _endpoints() -> Endpoints:
    from pianoprint.archive.webhooks.endpoints import Endpoints

    return Endpoints(open_records()[1])
