"""Jobs, their logs, and the workers that are alive."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, Text

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "jobs",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("kind", "queue", "route", "stage")),
        Column("state", Text, nullable=False, index=True),
        *(Column(name, JSON, nullable=False) for name in ("request", "inputs", "curves")),
        Column("progress", Double, nullable=False),
        Column("result", JSON),
        *(Column(name, Text) for name in ("error", "cause", "worker")),
        *(Column(name, Integer, nullable=False) for name in ("attempt", "crashes")),
        *(Column(name, Boolean, nullable=False) for name in ("cancel_requested", "sealed")),
        Column("tidied", Boolean, nullable=False, index=True),
        Column("created", Double, nullable=False, index=True),
        *(Column(name, Double) for name in ("lease_until", "sent", "started", "ended")),
    )
    op.create_table(
        "job_log",
        Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
        Column("number", Integer, primary_key=True),
        Column("time", Double, nullable=False),
        Column("text", Text, nullable=False),
    )
    op.create_table(
        "workers",
        Column("name", Text, primary_key=True),
        Column("routes", JSON, nullable=False),
        Column("alive_until", Double, nullable=False),
        Column("hears_broker", Boolean, nullable=False),
    )
