"""What an operator does with webhooks: add, list and remove endpoints, and look at their deliveries."""

import base64
import re
import secrets
from collections.abc import Sequence

from sqlalchemy import Connection, select

from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.log import storable
from pianoprint.archive.webhooks.addresses import check_address
from pianoprint.archive.webhooks.endpoint import Delivery, DeliveryState, Endpoint, NewEndpoint
from pianoprint.archive.webhooks.outbox import event_type, message_id
from pianoprint.archive.webhooks.schema import deliveries, webhooks
from pianoprint.errors import InputError, NotFoundError


class Endpoints:
    def __init__(self, database: Database) -> None:
        self._database = database

    def add(self, url: str, *, allowed: Sequence[str]) -> NewEndpoint:
        """It hears of every job that ends from now on."""
        url = check_address(url, allowed)
        secret = "whsec_" + base64.b64encode(secrets.token_bytes(32)).decode()
        with self._database.transaction() as (connection, now):
            if twin := connection.scalar(select(webhooks.c.id).filter_by(url=url)):
                advice = "To get a new secret, remove that one first."
                raise InputError(f'Webhook "{twin}" already goes to {url}. {advice}', "webhook-exists")
            fields = {"id": secrets.token_hex(8), "url": url, "secret": secret, "created": now}
            connection.execute(webhooks.insert().values(fields))
        return NewEndpoint.model_validate(fields)

    def all(self) -> list[Endpoint]:
        with self._database.transaction() as (connection, _):
            rows = connection.execute(webhooks.select().order_by(webhooks.c.created))
            return [Endpoint.model_validate(row._asdict()) for row in rows]

    def remove(self, endpoint: str) -> None:
        """Its deliveries go with it, sent or not."""
        with self._database.transaction() as (connection, _):
            endpoint = _find(connection, endpoint)
            connection.execute(webhooks.delete().filter_by(id=endpoint))
            connection.execute(deliveries.delete().filter_by(endpoint=endpoint))

    def deliveries(
        self, endpoint: str | None = None, *, state: DeliveryState | None = None, limit: int = 100
    ) -> list[Delivery]:
        """The newest first."""
        query = deliveries.select().order_by(deliveries.c.ended.desc()).limit(limit)
        with self._database.transaction() as (connection, _):
            if endpoint is not None:
                query = query.filter_by(endpoint=_find(connection, endpoint))
            if state:
                query = query.filter_by(state=state)
            return [
                Delivery.model_validate(row._asdict() | {"id": message_id(row), "type": event_type(row)})
                for row in connection.execute(query)
            ]


def _find(connection: Connection, endpoint: str) -> str:
    key = endpoint.strip().lower()
    if re.fullmatch("[0-9a-f]+", key) and connection.scalar(select(webhooks.c.id).filter_by(id=key)):
        return key
    advice = "`pianoprint webhooks list` and GET /v1/webhooks give their ids."
    raise NotFoundError(f'No webhook "{storable(endpoint[:100])}". {advice}', "unknown-webhook")
