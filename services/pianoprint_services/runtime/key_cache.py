"""The keys and sessions as a server knows them: a copy in memory, read again every second."""

from __future__ import annotations

import asyncio
import contextvars
import logging
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING

from pianoprint.archive.access.caller import OPERATOR, OWNER, SCOPES, Caller, digest
from pianoprint.archive.access.owner import read_owner_key
from pianoprint.archive.access.restoring import suspend_restored_keys
from pianoprint.archive.database.errors import RecordsError
from pianoprint.settings import Settings

if TYPE_CHECKING:
    from pianoprint.archive.access.keys import Keys

LONGEST_PAUSE = 1.0  # seconds between readings, and so the time that a revoked key lives on
SHORTEST_PAUSE = 0.05  # however many unknown keys are tried
REFRESH_TIMEOUT = 10  # seconds that a request waits for a new reading, as a query does for the database

log = logging.getLogger(__name__)


def _built_in(name: str, key: str | None) -> dict[str, Caller]:
    if not key:
        return {}
    hashed = digest(key)
    # The id follows the key, so that a new key ends the sessions of the old.
    return {hashed: Caller(name, frozenset(SCOPES), f"{name}-{hashed[:12]}")}


class KeyCache:
    """While the database is down, the last reading stands. For use from the event loop only."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        admin_key = settings.admin_key.get_secret_value() if settings.admin_key else None
        self._operator = _built_in(OPERATOR, admin_key)
        self._keys = self._operator
        self._sessions: dict[str, Caller] = {}
        self._required = True if self._operator else None
        self._has_read = False
        self._fault: Exception | None = None
        self._watch: asyncio.Task[None] | None = None
        self._wanted, self._tried, self._next_reading = asyncio.Event(), asyncio.Event(), asyncio.Event()

    async def required(self) -> bool:
        """Whether every call needs a key. Raises RecordsError where that has never been found out."""
        if self._watch is None:
            self._watch = asyncio.create_task(self._keep_reading(), context=contextvars.Context())
        if self._required is None:
            await self._tried.wait()
        if self._required is None:
            raise RecordsError(f"The keys have not been read: {self._fault}")
        return self._required

    async def holder(self, secret: str, *, session: bool = False) -> Caller | None:
        """Who holds this key or session. Raises RecordsError for a strange one while the database is down."""
        hashed = digest(secret)
        if caller := (self._sessions if session else self._keys).get(hashed):
            return caller
        # Another process may have made it a moment ago.
        await self._tried.wait()
        if self._fault or not await self.refresh():
            raise RecordsError(
                f"A key cannot be checked: {self._fault or 'the job records are slow to answer'}"
            )
        return (self._sessions if session else self._keys).get(hashed)

    async def refresh(self) -> bool:
        """Wait for a reading that begins after this call, and tell whether it came."""
        self._wanted.set()
        try:
            await asyncio.wait_for(self._next_reading.wait(), REFRESH_TIMEOUT)
        except TimeoutError:
            return False
        return self._fault is None

    async def _keep_reading(self) -> None:
        # With a thread and a connection of its own, a revocation never queues behind requests.
        thread = ThreadPoolExecutor(1, "key_cache")
        while True:
            reading, self._next_reading = self._next_reading, asyncio.Event()
            self._wanted.clear()
            try:
                self._take(*await asyncio.get_running_loop().run_in_executor(thread, self._read))
            except Exception as error:
                if self._fault is None:
                    log.warning("The keys cannot be read, so only those already known are let in: %s", error)
                self._fault = error
            reading.set()
            self._tried.set()
            await asyncio.sleep(SHORTEST_PAUSE)
            with suppress(TimeoutError):
                await asyncio.wait_for(self._wanted.wait(), LONGEST_PAUSE - SHORTEST_PAUSE)

    def _take(self, any_stored: bool, keys: dict[str, Caller], sessions: dict[str, str]) -> None:
        self._keys = keys
        by_id = {caller.id: caller for caller in self._keys.values()}
        self._sessions = {hashed: by_id[key] for hashed, key in sessions.items() if key in by_id}
        # A database that comes back empty must not open the server.
        self._required = self._required or any_stored
        self._fault = None

    def _read(self) -> tuple[bool, dict[str, Caller], dict[str, str]]:
        if not self._has_read:
            suspend_restored_keys(self._settings)
            self._has_read = True
        built_in = self._operator or _built_in(OWNER, read_owner_key(self._settings.home))
        # A new home has no stored keys, and its first answer need not wait for the tables to be made.
        if (file := self._settings.sqlite_file) and not file.exists():
            return False, built_in, {}
        any_stored, keys, sessions = self._stored.holders()
        return any_stored, keys | built_in, sessions

    @cached_property
    def _stored(self) -> Keys:
        from pianoprint.archive.access.keys import Keys
        from pianoprint.archive.database.connection import Database

        return Keys(Database(self._settings))
