"""Who sent, cancelled and deleted a job, keys that a restore has suspended, and the format of each batch."""

from alembic import op
from sqlalchemy import Column, Double, Integer, Text

revision = "0006"
down_revision = "0005"

PEOPLE = ("submitted_by", "submitted_key", "cancelled_by", "cancelled_key")


def upgrade() -> None:
    for name in PEOPLE:
        op.add_column("jobs", Column(name, Text))
    op.create_index("ix_jobs_submitted_key", "jobs", ["submitted_key"])
    op.add_column("api_keys", Column("suspended", Double))
    op.add_column("batches", Column("version", Integer, nullable=False, server_default="1"))
    op.create_table(
        "job_deletions",
        Column("number", Integer, primary_key=True),
        Column("job", Text, nullable=False, index=True),
        Column("kind", Text, nullable=False),
        Column("what", Text, nullable=False),
        *(Column(name, Text) for name in PEOPLE),
        Column("deleted_by", Text, nullable=False),
        Column("deleted_key", Text),
        Column("deleted", Double, nullable=False),
    )
