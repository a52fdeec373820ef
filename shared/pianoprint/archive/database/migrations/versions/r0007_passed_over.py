"""The files that a batch passed over."""

from alembic import op
from sqlalchemy import JSON, Column

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("batches", Column("passed_over", JSON))
