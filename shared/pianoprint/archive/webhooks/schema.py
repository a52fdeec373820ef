"""The tables of endpoints and deliveries. The trigger `job_ended`, in migration 0004, adds the deliveries."""

from sqlalchemy import JSON, Column, Double, Integer, Table, Text

from pianoprint.archive.database.schema import metadata

webhooks = Table(
    "webhooks",
    metadata,
    Column("id", Text, primary_key=True),
    Column("url", Text, nullable=False),
    Column("secret", Text, nullable=False),  # not hashed, since signing needs it
    Column("created", Double, nullable=False),
)

# No foreign keys: a delivery outlives its job, and the removal of an endpoint must not fail a job's ending.
deliveries = Table(
    "webhook_deliveries",
    metadata,
    Column("endpoint", Text, primary_key=True),
    Column("job", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("outcome", Text, nullable=False),  # the job's state
    Column("ended", Double, nullable=False),
    # Copies of the job's, which are dropped once the delivery is settled.
    Column("request", JSON),
    Column("result", JSON),
    Column("error", Text),
    Column("cause", Text),
    Column("state", Text, nullable=False),
    Column("attempts", Integer, nullable=False),  # only the newest attempt may write
    Column("due", Double, index=True),  # null once it is settled
    Column("tried", Double),
    Column("answer", Text),
)
