"""The tables of keys, sessions and submissions, among the job records."""

from sqlalchemy import JSON, Column, Double, Integer, LargeBinary, Table, Text

from pianoprint.archive.database.schema import metadata

api_keys = Table(
    "api_keys",
    metadata,
    Column("id", Text, primary_key=True),
    Column("name", Text, nullable=False),
    Column("live_name", Text, unique=True),  # case-folded; null once revoked, which frees the name
    Column("digest", Text, nullable=False),
    Column("scopes", JSON, nullable=False),
    Column("rate_limit", Integer),
    Column("created", Double, nullable=False),
    Column("revoked", Double),
    Column("suspended", Double),  # by a restore
)

sessions = Table(
    "sessions",
    metadata,
    Column("digest", Text, primary_key=True),
    Column("key_id", Text, nullable=False),  # no foreign key: the operator's key has no row
    Column("expires", Double, nullable=False),
)

submissions = Table(
    "submissions",
    metadata,
    Column("caller", Text, primary_key=True),
    Column("label", Text, primary_key=True),  # the Idempotency-Key
    Column("attempt", Text, nullable=False),  # only this try may write
    Column("expires", Double, nullable=False, index=True),  # the end of the lease, and then of the answer
    Column("fingerprint", Text),
    Column("status", Integer),
    Column("headers", JSON),
    Column("body", LargeBinary),
)
