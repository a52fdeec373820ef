"""The connection to the job records. Its first use creates the tables, or brings them up to date."""

import errno
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock
from sqlalchemy import URL, Connection, create_engine, event, inspect, make_url
from sqlalchemy.exc import InterfaceError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.database.schema import REVISION
from pianoprint.errors import InputError
from pianoprint.io.disk import DiskFullError
from pianoprint.io.permissions import close_home, private_folder
from pianoprint.settings import Settings

MIGRATIONS = Path(__file__).parent / "migrations"
MIGRATION_LOCK = 0x7069616E6F  # any number that nothing else in the database locks
PATIENCE = 10  # seconds to wait for a connection or a lock

_migrating = threading.Lock()  # Alembic keeps its state in globals


class Database:
    """A database that is out of reach raises RecordsError, and one on a full disk DiskFullError."""

    def __init__(self, settings: Settings) -> None:
        self._home, self._file = settings.home, settings.sqlite_file
        if settings.database_url:
            try:
                url = make_url(settings.database_url).set(drivername="postgresql+psycopg")
            except ValueError:
                advice = "Write it as postgresql://user:password@host:5432/database."
                raise InputError(f"PIANOPRINT_DATABASE_URL cannot be read. {advice}", "setting") from None
            limits = {"connect_timeout": PATIENCE, "tcp_user_timeout": 1000 * PATIENCE}
            self._engine = create_engine(url, pool_pre_ping=True, pool_timeout=PATIENCE, connect_args=limits)
        else:
            url = URL.create("sqlite", database=str(self._file))
            self._engine = create_engine(url, pool_timeout=PATIENCE, connect_args={"timeout": PATIENCE})
            event.listen(
                self._engine, "connect", lambda sqlite, _: sqlite.execute("PRAGMA foreign_keys = ON")
            )
        self._migrated = False

    @contextmanager
    def transaction(self) -> Iterator[tuple[Connection, float]]:
        """A connection, and the time by the one clock that every worker shares."""
        try:
            if not self._migrated:
                self._migrate()
            with self._engine.begin() as connection:
                clock = "SELECT extract(epoch FROM clock_timestamp())"
                now = time.time() if self._file else float(connection.exec_driver_sql(clock).scalar_one())
                yield connection, now
        except (OperationalError, InterfaceError, PoolTimeoutError) as error:
            fault = getattr(error, "orig", error)
            if getattr(fault, "sqlite_errorname", "") in ("SQLITE_FULL", "SQLITE_IOERR_SHMSIZE"):
                message = "The disk is full, so the job records cannot be written. Free some space."
                raise DiskFullError(errno.ENOSPC, message) from error
            why = str(fault).partition("\n")[0]
            place = self._file or "PIANOPRINT_DATABASE_URL"
            raise RecordsError(f"The job records cannot be used: {why}. Check {place}.") from error

    def close(self) -> None:
        self._engine.dispose()

    def _migrate(self) -> None:
        if self._home.is_dir():
            close_home(self._home)
        with _migrating, self._alone() as connection:
            stored = None
            if inspect(connection).has_table("alembic_version"):
                stored = connection.exec_driver_sql("SELECT version_num FROM alembic_version").scalar()
            if stored and stored > REVISION:
                raise InputError(
                    f"The job records have format {stored}, and this release reads up to {REVISION}. "
                    "Upgrade pianoprint.",
                    "setting",
                )
            if stored != REVISION:
                if self._file:
                    with suppress(PermissionError):  # another user's file
                        self._file.chmod(0o600)
                from alembic import command, config

                options = config.Config(attributes={"connection": connection})
                options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
                command.upgrade(options, "head")
        self._migrated = True

    @contextmanager
    def _alone(self) -> Iterator[Connection]:
        """One transaction that covers changes to tables too, while every other starting process waits."""
        if self._file is None:
            with self._engine.begin() as connection:
                connection.exec_driver_sql(f"SELECT pg_advisory_xact_lock({MIGRATION_LOCK})")
                yield connection
            return
        private_folder(self._home)
        # It holds the secrets that sign webhooks. SQLite gives its journal files the same mode.
        self._file.touch(0o600)
        # SQLite does not wait for its own lock when it changes the journal mode.
        with FileLock(self._file.with_suffix(".lock")), self._engine.begin() as connection:
            connection.exec_driver_sql("PRAGMA journal_mode = WAL")
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection
