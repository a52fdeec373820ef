"""Finished answers, kept as the bytes that were sent. A cache may forget, but never fails a request."""

import asyncio
import hashlib
import json
import logging
import os
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from typing import Protocol, TypeVar

from cachetools import LRUCache
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from pianoprint.archive.access.caller import NOBODY, Caller
from pianoprint.settings import MIB, Settings
from pianoprint.store.deletions import last_deletion
from pianoprint_services.runtime.circuit_breaker import CircuitBreaker
from pianoprint_services.runtime.metrics import CACHE_ERRORS

RELEASE = version("pianoprint")
LARGEST_ANSWER = MIB  # one huge answer would push out a thousand ordinary ones
ENTRY_OVERHEAD = 400  # bytes for the key and the bookkeeping
ANSWERS = "pianoprint:answer:"  # what every key starts with
KEYLESS_BYTES = 2 * MIB  # the notes of some 60 recordings of five minutes
PURGE_PAUSE = 1.0  # seconds between two looks for a deletion
REDIS_TIMEOUT = 0.25  # seconds

Result = TypeVar("Result")
log = logging.getLogger(__name__)


def cache_key(*parts: str) -> str:
    """A key for everything that decides an answer. A new release may answer differently, so it counts too."""
    return f"{RELEASE}:{hashlib.sha256(json.dumps(parts).encode()).hexdigest()}"


class Cache(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, answer: bytes) -> None: ...

    async def keep_only(self, prefix: str) -> bool:
        """Drop the answers whose keys start otherwise, and tell whether that was done."""

    async def close(self) -> None: ...


class Answers:
    """The cache as the routes use it. Make it on the event loop.

    Any process may delete recordings, and an answer does not say which stored one it describes. So each key
    starts with the mark of the last deletion: older answers are never found again, and are then removed.
    """

    def __init__(self, settings: Settings) -> None:
        self.cache, self._home = open_cache(settings), settings.home
        self._keyless = MemoryCache(min(KEYLESS_BYTES, settings.cache_bytes))
        self._purging = asyncio.create_task(self._keep_purging())

    async def of(self, caller: Caller) -> "CallersAnswers":
        """Each key has its own, since a hit would tell that someone else has sent the recording."""
        return CallersAnswers(self, self.cache, caller, None if caller == NOBODY else await self.prefix())

    async def transcriptions_of(self, caller: Caller) -> "CallersAnswers":
        """These are too dear to make twice, so even a caller without a key has some, in memory alone."""
        cache = self._keyless if caller == NOBODY else self.cache
        return CallersAnswers(self, cache, caller, await self.prefix())

    async def prefix(self) -> str | None:
        try:
            return f"{ANSWERS}{await asyncio.to_thread(last_deletion, self._home)}:"
        except OSError:
            return None

    async def _keep_purging(self) -> None:
        purged = None
        while True:
            prefix = await self.prefix()
            if prefix and prefix != purged:
                await self._keyless.keep_only(prefix)
                if await self.cache.keep_only(prefix):
                    purged = prefix
            await asyncio.sleep(PURGE_PAUSE)

    async def close(self) -> None:
        self._purging.cancel()
        with suppress(asyncio.CancelledError):
            await self._purging
        await self.cache.close()


@dataclass(frozen=True)
class CallersAnswers:
    """For one request. With no prefix, nothing is found and nothing is kept."""

    answers: Answers
    cache: Cache
    caller: Caller
    prefix: str | None

    async def get(self, key: str) -> bytes | None:
        return await self.cache.get(f"{self.prefix}{self.caller.id}:{key}") if self.prefix else None

    async def put(self, key: str, answer: bytes) -> None:
        # The recording may have been deleted while the answer was worked out.
        if self.prefix and self.prefix == await self.answers.prefix():
            await self.cache.put(f"{self.prefix}{self.caller.id}:{key}", answer)


def open_cache(settings: Settings) -> Cache:
    if settings.redis_url:
        return RedisCache(settings.redis_url, seconds=settings.cache_seconds)
    return MemoryCache(settings.cache_bytes)


class MemoryCache:
    """Drops the answer that was used longest ago. For use from the event loop only."""

    def __init__(self, size: int) -> None:
        self._answers: LRUCache[str, bytes] = LRUCache(size, getsizeof=lambda a: len(a) + ENTRY_OVERHEAD)

    async def get(self, key: str) -> bytes | None:
        return self._answers.get(key)

    async def put(self, key: str, answer: bytes) -> None:
        if len(answer) <= min(LARGEST_ANSWER, self._answers.maxsize - ENTRY_OVERHEAD):
            self._answers[key] = answer

    async def keep_only(self, prefix: str) -> bool:
        for key in [key for key in self._answers if not key.startswith(prefix)]:
            del self._answers[key]
        return True

    async def close(self) -> None:
        self._answers.clear()


class RedisCache:
    """Shared by every server that names the same Redis. While Redis is down, every lookup is a miss."""

    def __init__(self, url: str, *, seconds: int) -> None:
        # One retry replaces a connection that a restart of Redis has left dead in the pool.
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 1))
        self._seconds = seconds
        self._try = RedisCalls("Answering without the cache", on_error=CACHE_ERRORS.inc)

    async def get(self, key: str) -> bytes | None:
        answer = await self._try(lambda: self._redis.get(key))
        return answer if isinstance(answer, bytes) else None

    async def put(self, key: str, answer: bytes) -> None:
        if len(answer) <= LARGEST_ANSWER:
            await self._try(lambda: self._redis.set(key, answer, ex=self._seconds))

    async def keep_only(self, prefix: str) -> bool:
        async def drop_page(cursor: int) -> int:
            cursor, keys = await self._redis.scan(cursor, f"{ANSWERS}*", 1000)
            if old := [key for key in keys if not os.fsdecode(key).startswith(prefix)]:
                await self._redis.unlink(*old)
            return cursor

        cursor = await self._try(partial(drop_page, 0))
        while cursor:
            cursor = await self._try(partial(drop_page, cursor))
        return cursor == 0

    async def close(self) -> None:
        await self._redis.aclose()


class RedisCalls:
    """Makes calls that can be done without. One that fails, or is spared while Redis is down, gives None."""

    def __init__(self, meanwhile: str, *, on_error: Callable[[], None] = lambda: None) -> None:
        self._meanwhile, self._on_error = meanwhile, on_error
        self._breaker = CircuitBreaker()

    async def __call__(self, call: Callable[[], Awaitable[Result]]) -> Result | None:
        if self._breaker.is_open():
            return None
        try:
            async with asyncio.timeout(REDIS_TIMEOUT):
                result = await call()
        except (RedisError, OSError) as error:
            self._on_error()
            if self._breaker.failed():
                log.warning("%s until Redis is back: %r", self._meanwhile, error)
            return None
        self._breaker.close()
        return result
