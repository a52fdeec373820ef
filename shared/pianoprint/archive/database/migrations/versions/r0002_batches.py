"""Batches with their rows, chunks and decisions, and jobs that assist another."""

from alembic import op
from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, Text

revision = "0002"
down_revision = "0001"


def _job(name: str) -> Column[str]:
    return Column(name, Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True)


def upgrade() -> None:
    op.add_column("jobs", Column("parent", Text))
    op.create_index("ix_jobs_parent", "jobs", ["parent"])
    op.create_table(
        "batches", _job("id"), *(Column(name, JSON, nullable=False) for name in ("header", "performers"))
    )
    op.create_table(
        "batch_rows",
        _job("batch"),
        Column("number", Integer, primary_key=True),
        Column("status", Text, nullable=False),
        *(Column(name, Boolean, nullable=False) for name in ("listed", "labelled")),
        Column("attention", Double, nullable=False),
        *(Column(name, Text) for name in ("finding", "music", "same_as", "decision")),
        Column("member", JSON),
        Column("item", Text, nullable=False),
    )
    op.create_index("ix_batch_rows_attention", "batch_rows", ["batch", "attention"])
    op.create_table(
        "batch_chunks",
        _job("batch"),
        Column("first", Integer, primary_key=True),
        *(Column(name, Integer, nullable=False) for name in ("last", "claims")),
        Column("done", Boolean, nullable=False),
        Column("holder", Text),
        Column("attempt", Integer),
    )
    op.create_table(
        "batch_decisions",
        _job("batch"),
        *(Column(name, Integer, primary_key=True) for name in ("number", "turn")),
        Column("entry", Text, nullable=False),
    )
