"""Webhook endpoints and their outbox.

A trigger fills the outbox, so a delivery is owed in the very transaction that ends the job, whoever ends it.
SQLite drops a trigger with its table: a migration that rebuilds `jobs` must create this one again.
"""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, Text

revision = "0004"
down_revision = "0003"

ENDS = "OLD.ended IS NULL AND NEW.ended IS NOT NULL AND NEW.parent IS NULL"
OWE = """
    INSERT INTO webhook_deliveries
        (endpoint, job, kind, outcome, ended, request, result, error, cause, state, attempts, due)
    SELECT id, NEW.id, NEW.kind, NEW.state, NEW.ended, NEW.request, NEW.result, NEW.error, NEW.cause,
        'pending', 0, NEW.ended
    FROM webhooks WHERE true ON CONFLICT DO NOTHING;
"""


def upgrade() -> None:
    op.create_table(
        "webhooks",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("url", "secret")),
        Column("created", Double, nullable=False),
    )
    op.create_table(
        "webhook_deliveries",
        *(Column(name, Text, primary_key=True) for name in ("endpoint", "job")),
        *(Column(name, Text, nullable=False) for name in ("kind", "outcome", "state")),
        Column("ended", Double, nullable=False),
        *(Column(name, JSON) for name in ("request", "result")),
        *(Column(name, Text) for name in ("error", "cause", "answer")),
        Column("attempts", Integer, nullable=False),
        Column("due", Double, index=True),
        Column("tried", Double),
    )
    trigger = f"CREATE TRIGGER job_ended AFTER UPDATE OF ended ON jobs FOR EACH ROW WHEN ({ENDS})"
    if op.get_bind().dialect.name == "sqlite":
        op.execute(f"{trigger} BEGIN {OWE} END")
    else:
        body = f"$$ BEGIN {OWE} RETURN NULL; END $$"
        op.execute(f"CREATE FUNCTION owe_webhooks() RETURNS trigger LANGUAGE plpgsql AS {body}")
        op.execute(f"{trigger} EXECUTE FUNCTION owe_webhooks()")
