"""Count each key's requests by the minute: in Redis where there is one, so that servers share the count."""

import math
import time

from limits import RateLimitItemPerMinute
from limits.aio.storage import MemoryStorage, RedisStorage
from limits.aio.strategies import FixedWindowRateLimiter
from redis.asyncio import ConnectionPool
from redis.asyncio.retry import Retry
from redis.backoff import NoBackoff

from pianoprint_services.runtime.cache import RedisCalls


class RateLimiter:
    """While Redis is down, each server counts for itself."""

    def __init__(self, redis_url: str | None) -> None:
        self._own = FixedWindowRateLimiter(MemoryStorage())
        self._shared = None
        self._try = RedisCalls("Counting requests on this server alone")
        if redis_url:
            pool = ConnectionPool.from_url(redis_url, retry=Retry(NoBackoff(), 1))
            storage = RedisStorage(
                "async+redis://",
                implementation="redispy",
                key_prefix="pianoprint:rate",
                connection_pool=pool,  # type: ignore[arg-type]
            )
            self._shared = FixedWindowRateLimiter(storage)

    async def wait(self, key: str, limit: int) -> int:
        """Count a request. Gives 0 if it is within the limit, and else the seconds until one would be."""
        shared = self._shared
        wait = await self._try(lambda: _count(shared, key, limit)) if shared else None
        return await _count(self._own, key, limit) if wait is None else wait


async def _count(limiter: FixedWindowRateLimiter, key: str, limit: int) -> int:
    rate = RateLimitItemPerMinute(limit)
    if await limiter.hit(rate, key):
        return 0
    # Redis rounds the time that is left to the nearest second.
    return max(1, math.ceil((await limiter.get_window_stats(rate, key)).reset_time - time.time() + 0.5))
