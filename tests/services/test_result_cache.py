"""The cache, in memory and in a real Redis."""

import asyncio
import signal
import time
from itertools import count

import redis
from playing import metric, noodling

from pianoprint_services.runtime.cache import MemoryCache


def lookup(server, midi, route="/v1/attributions", **query):
    return server.http.post(route, content=midi, params=query).raise_for_status().headers["x-cache"]


def test_repeat_is_served_from_the_cache_unchanged(server):
    first, second = (server.http.post("/v1/attributions", content=noodling("repeat")) for _ in range(2))
    assert (first.headers["x-cache"], second.headers["x-cache"]) == ("miss", "hit")
    assert first.content == second.content


def test_file_route_and_each_option_have_their_own_entry(server):
    midi = noodling("keys")
    assert lookup(server, midi) == "miss"
    assert lookup(server, noodling("other keys")) == "miss"
    for query in ({"top": 2}, {"start": 1}, {"end": 100}, {"candidate": ["Bill Evans", "Hank Jones"]}):
        assert lookup(server, midi, **query) == "miss"
    for route in ("/v1/cleanups", "/v1/features"):
        assert lookup(server, midi, route) == "miss"
    assert lookup(server, midi, model="default", top=5) == "hit"


def test_memory_drops_the_answer_used_longest_ago():
    async def kept():
        cache = MemoryCache(25_000)
        await cache.put("a", bytes(10_000))
        await cache.put("b", bytes(10_000))
        await cache.get("a")
        await cache.put("c", bytes(10_000))
        await cache.put("d", bytes(25_001))
        return [key for key in "abcd" if await cache.get(key)]

    assert asyncio.run(kept()) == ["a", "c"]


def test_redis_holds_the_answers_and_may_hang_die_and_return(start_server, redis_server):
    server = start_server(redis_url=redis_server.url, cache_seconds=600)
    fresh = (noodling(f"redis {number}") for number in count())

    def caches_again():
        midi, deadline = next(fresh), time.monotonic() + 30
        while time.monotonic() < deadline:
            if lookup(server, midi) == "hit":
                return True
            time.sleep(0.1)
        return False

    assert caches_again()
    with redis.Redis.from_url(redis_server.url) as client:
        [key] = client.keys()
        assert 0 < client.ttl(key) <= 600
        assert b'"ranking"' in client.get(key)

    redis_server.process.send_signal(signal.SIGSTOP)
    errors = metric(server, "pianoprint_cache_errors_total")
    midi = next(fresh)
    assert [lookup(server, midi) for _ in range(10)] == ["miss"] * 10
    # Twenty calls were due, and nearly all were spared the wait.
    assert 1 <= metric(server, "pianoprint_cache_errors_total") - errors <= 4
    redis_server.process.send_signal(signal.SIGCONT)
    assert caches_again()

    redis_server.kill()
    assert [lookup(server, midi) for _ in range(2)] == ["miss"] * 2
    assert server.http.get("/readyz").status_code == 200
    redis_server.start()
    assert caches_again()
