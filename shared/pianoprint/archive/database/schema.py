"""The tables, the same in SQLite and PostgreSQL. Times are seconds since 1970 by the database's clock."""

from sqlalchemy import JSON, Boolean, Column, Double, ForeignKey, Integer, MetaData, Table, Text

REVISION = "0007"  # the newest migration: knowing it spares every start the import of Alembic

# Each by name, and by the id of the key. A job of the command line has no key, and an older one neither.
PEOPLE = ("submitted_by", "submitted_key", "cancelled_by", "cancelled_key")

metadata = MetaData()

jobs = Table(
    "jobs",
    metadata,
    Column("id", Text, primary_key=True),
    Column("kind", Text, nullable=False),
    Column("request", JSON, nullable=False),
    Column("inputs", JSON, nullable=False),  # what the work needs and clients do not see, such as paths
    Column("queue", Text, nullable=False),
    Column("route", Text, nullable=False),
    Column("state", Text, nullable=False, index=True),
    Column("progress", Double, nullable=False, default=0.0),
    Column("stage", Text, nullable=False, default=""),
    Column("curves", JSON, nullable=False, default={}),
    Column("result", JSON),
    Column("error", Text),
    Column("cause", Text),
    Column("attempt", Integer, nullable=False, default=0),  # only the newest attempt may write
    Column("crashes", Integer, nullable=False, default=0),
    Column("worker", Text),
    Column("lease_until", Double),
    Column("cancel_requested", Boolean, nullable=False, default=False),
    Column("sealed", Boolean, nullable=False, default=False),  # its result is going out: too late to cancel
    Column("tidied", Boolean, nullable=False, default=False, index=True),
    Column("created", Double, nullable=False, index=True),
    Column("sent", Double),  # when its message last went to the broker
    Column("started", Double),
    Column("ended", Double),
    Column("parent", Text, index=True),  # set on a subjob; users see only jobs without one
    Column("request_id", Text),
    *(Column(name, Text, index=name == "submitted_key") for name in PEOPLE),
)

job_deletions = Table(
    "job_deletions",
    metadata,
    Column("number", Integer, primary_key=True),
    Column("job", Text, nullable=False, index=True),  # no foreign key: this outlives the job
    Column("kind", Text, nullable=False),
    Column("what", Text, nullable=False),
    *(Column(name, Text) for name in PEOPLE),
    Column("deleted_by", Text, nullable=False),
    Column("deleted_key", Text),
    Column("deleted", Double, nullable=False),
)

job_log = Table(
    "job_log",
    metadata,
    Column("job", Text, ForeignKey("jobs.id", ondelete="CASCADE"), primary_key=True),
    Column("number", Integer, primary_key=True),
    Column("time", Double, nullable=False),
    Column("text", Text, nullable=False),
)

workers = Table(
    "workers",
    metadata,
    Column("name", Text, primary_key=True),
    Column("routes", JSON, nullable=False),
    Column("alive_until", Double, nullable=False),
    Column("hears_broker", Boolean, nullable=False),
)
