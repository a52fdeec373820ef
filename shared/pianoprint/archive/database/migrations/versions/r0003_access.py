"""API keys, browser sessions, and the answers kept for repeated submissions."""

from alembic import op
from sqlalchemy import JSON, Column, Double, Integer, LargeBinary, Text

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    op.create_table(
        "api_keys",
        Column("id", Text, primary_key=True),
        *(Column(name, Text, nullable=False) for name in ("name", "digest")),
        Column("live_name", Text, unique=True),
        Column("scopes", JSON, nullable=False),
        Column("rate_limit", Integer),
        Column("created", Double, nullable=False),
        Column("revoked", Double),
    )
    op.create_table(
        "sessions",
        Column("digest", Text, primary_key=True),
        Column("key_id", Text, nullable=False),
        Column("expires", Double, nullable=False),
    )
    op.create_table(
        "submissions",
        *(Column(name, Text, primary_key=True) for name in ("caller", "label")),
        Column("attempt", Text, nullable=False),
        Column("expires", Double, nullable=False, index=True),
        Column("fingerprint", Text),
        Column("status", Integer),
        Column("headers", JSON),
        Column("body", LargeBinary),
    )
