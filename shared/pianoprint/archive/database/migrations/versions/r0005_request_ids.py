"""The id of the request that submitted a job. Added in place, so `jobs` keeps its trigger."""

from alembic import op
from sqlalchemy import Column, Text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.add_column("jobs", Column("request_id", Text))
