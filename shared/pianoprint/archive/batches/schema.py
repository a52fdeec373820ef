"""A batch's tables. They all go when its job's record does. JSON is kept as text, which pydantic reads."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Index, Integer, Table, Text

from pianoprint.archive.database.schema import metadata

VERSION = 2  # of a batch's rows. In version 1, `same_as` named whole groups, and not pairs.

batches = Table(
    "batches",
    metadata,
    Column("id", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("header", JSON, nullable=False),
    Column("performers", JSON, nullable=False),  # the model's, with their URIs: the model may be deleted
    Column("version", Integer, nullable=False, default=VERSION, server_default="1"),
    Column("passed_over", JSON),  # null in a batch from before they were noted
)

rows = Table(
    "batch_rows",
    metadata,
    Column("batch", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("status", Text, nullable=False),
    Column("listed", Boolean, nullable=False),
    Column("labelled", Boolean, nullable=False),
    Column("finding", Text),
    Column("attention", Double, nullable=False),
    Column("music", Text),  # the same for rows with one span of the same bytes
    Column("same_as", Text),
    Column("decision", Text),
    Column("member", JSON(none_as_null=True)),  # where its file is: see members.py
    Column("item", Text, nullable=False),  # last, so that SQLite counts rows without reading it
    Index("ix_batch_rows_attention", "batch", "attention"),
)

chunks = Table(
    "batch_chunks",
    metadata,
    Column("batch", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("first", Integer, primary_key=True),  # row numbers, both included
    Column("last", Integer, nullable=False),
    Column("done", Boolean, nullable=False, default=False),
    Column("holder", Text),  # the job, and the attempt at it, whose lease covers this chunk
    Column("attempt", Integer),
    Column("claims", Integer, nullable=False, default=0),  # only the newest claim may write
)

decisions = Table(
    "batch_decisions",
    metadata,
    Column("batch", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("turn", Integer, primary_key=True),
    Column("entry", Text, nullable=False),
)
