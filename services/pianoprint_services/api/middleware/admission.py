"""Find out who is calling, and turn away those who lack a key that they need or are past their rate."""

from urllib.parse import unquote

from starlette.requests import Request
from starlette.types import ASGIApp, Receive, Scope, Send

from pianoprint.archive.access.caller import NOBODY, OWNER, Caller, acting
from pianoprint.settings import read_settings
from pianoprint_services.api.keyless import key_needed, unauthorised
from pianoprint_services.api.scopes import needs_no_key, open_locally
from pianoprint_services.runtime.guard import PROBES, host_name, is_loopback
from pianoprint_services.runtime.key_cache import KeyCache
from pianoprint_services.runtime.problems import RefusalError
from pianoprint_services.runtime.rate_limits import RateLimiter

COOKIE = "pianoprint_session"
SHOWN_NAME = "X-Signed-In-As"  # a page sends the name that it shows, percent-encoded
PROXY_HEADERS = frozenset(
    {b"forwarded", b"via", b"x-forwarded-for", b"x-forwarded-host", b"x-forwarded-proto", b"x-real-ip"}
)


class Admission:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        settings = read_settings()
        self._key_cache = KeyCache(settings)
        self._rates, self._usual_rate = RateLimiter(settings.redis_url), settings.rate_limit

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http":
            scope["key_cache"] = self._key_cache
            scope["caller"] = NOBODY if scope["path"] in PROBES else await self._admit(Request(scope))
            # Never reset: the request has a task of its own.
            acting.set(scope["caller"])
        await self._app(scope, receive, send)

    async def _admit(self, request: Request) -> Caller:
        keys_only = await self._key_cache.required()
        line = request.method, request.scope["path"]
        if needs_no_key(*line):
            return NOBODY
        caller = await self._identify(request)
        if caller is None:
            if not keys_only and open_locally(*line) and _is_local(request):
                return NOBODY
            if COOKIE in request.cookies:
                raise unauthorised("The session has ended. Sign in again.")
            if keys_only:
                raise unauthorised('This server needs an API key. Send it as "Authorization: Bearer KEY".')
            raise key_needed("This call")
        # Tabs share one cookie, so a colleague's sign-in in another changes whose this request is.
        if request.method != "GET" and unquote(request.headers.get(SHOWN_NAME, "")) not in ("", caller.name):
            detail = f'This browser is now signed in as "{caller.name}", so nothing was done.'
            raise RefusalError(409, "signed-in-as", f"{detail} Try again if that is you, or else sign out.")
        if caller.id.startswith(f"{OWNER}-"):
            return caller
        limit = caller.rate_limit or self._usual_rate
        if wait := await self._rates.wait(caller.id, limit):
            detail = (
                f'The key "{caller.name}" may make {limit:,} requests a minute. Try again in {wait} seconds.'
            )
            raise RefusalError(429, "rate", detail, {"Retry-After": str(wait)})
        return caller

    async def _identify(self, request: Request) -> Caller | None:
        scheme, _, key = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer" and key.strip():
            return await holder_of(self._key_cache, key.strip())
        token = request.cookies.get(COOKIE)
        return await self._key_cache.holder(token, session=True) if token else None


def key_cache_of(request: Request) -> KeyCache:
    key_cache: KeyCache = request.scope["key_cache"]
    return key_cache


async def holder_of(key_cache: KeyCache, key: str) -> Caller:
    if caller := await key_cache.holder(key):
        return caller
    raise unauthorised("This key is unknown, revoked or suspended. Ask the server's operator for another.")


def _is_local(request: Request) -> bool:
    """As far as can be told: a proxy on this machine may leave no mark, so this opens nothing stored."""
    host = host_name(request.headers.get("host", ""))
    return (
        request.client is not None
        and is_loopback(request.client.host)
        and (host in ("localhost", "0.0.0.0", "::") or is_loopback(host))
        and PROXY_HEADERS.isdisjoint(name for name, _ in request.headers.raw)
    )
