"""Finished answers, kept as the bytes that were sent. A cache may forget, but never fails a request."""

import asyncio
import hashlib
import json
import logging
import time
from collections.abc import Awaitable, Callable
from importlib.metadata import version
from typing import Any, Protocol

from cachetools import LRUCache
from redis.asyncio import Redis
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff
from redis.exceptions import RedisError

from pianoprint.settings import MIB, Settings
from pianoprint_services.metrics import CACHE_ERRORS

RELEASE = version("pianoprint")
LARGEST_ANSWER = MIB  # one huge answer would push out a thousand ordinary ones
ENTRY_OVERHEAD = 400  # bytes for the key and the bookkeeping
REDIS_TIMEOUT = 0.25  # seconds
SHORTEST_REST, LONGEST_REST = 1.0, 8.0  # seconds that a failing Redis is left alone

log = logging.getLogger(__name__)


def cache_key(*parts: str) -> str:
    """A key for everything that decides an answer. A new release may answer differently, so it counts too."""
    return f"pianoprint:answer:{RELEASE}:{hashlib.sha256(json.dumps(parts).encode()).hexdigest()}"


class Cache(Protocol):
    async def get(self, key: str) -> bytes | None: ...

    async def put(self, key: str, answer: bytes) -> None: ...

    async def close(self) -> None: ...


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

    async def close(self) -> None:
        self._answers.clear()


class RedisCache:
    """Shared by every server that names the same Redis. While Redis is down, every lookup is a miss."""

    def __init__(self, url: str, *, seconds: int) -> None:
        # One retry replaces a connection that a restart of Redis has left dead in the pool.
        self._redis = Redis.from_url(url, retry=Retry(NoBackoff(), 1))
        self._seconds = seconds
        self._rest = 0.0
        self._rest_until = 0.0

    async def get(self, key: str) -> bytes | None:
        answer: bytes | None = await self._try(lambda: self._redis.get(key))
        return answer

    async def put(self, key: str, answer: bytes) -> None:
        if len(answer) <= LARGEST_ANSWER:
            await self._try(lambda: self._redis.set(key, answer, ex=self._seconds))

    async def close(self) -> None:
        await self._redis.aclose()

    async def _try(self, call: Callable[[], Awaitable[Any]]) -> Any:
        if time.monotonic() < self._rest_until:
            return None
        if self._rest:
            # This call finds out whether Redis is back; the others need not wait with it.
            self._rest = min(2 * self._rest, LONGEST_REST)
            self._rest_until = time.monotonic() + self._rest
        try:
            async with asyncio.timeout(REDIS_TIMEOUT):
                result = await call()
        except (RedisError, OSError) as error:
            CACHE_ERRORS.inc()
            if not self._rest:
                log.warning("Answering without the cache until Redis is back: %r", error)
                self._rest = SHORTEST_REST
            self._rest_until = time.monotonic() + self._rest
            return None
        self._rest = self._rest_until = 0.0
        return result
