"""Keep other sites' pages away from a server that a browser on the same machine can reach."""

from functools import lru_cache
from ipaddress import IPv4Address, IPv6Address, ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pianoprint.settings import read_settings
from pianoprint_services.runtime.problems import problem

PROBES = ("/livez", "/readyz")


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        settings = read_settings()
        self._names = {host_name(name) for name in ("localhost", settings.host, *settings.allowed_hosts)}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._check(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _check(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A page that points its own domain at this machine is same-origin to the browser, but not in Host.
        if not self._is_ours(host_name(host), scope):
            advice = "If it is one of yours, add it to PIANOPRINT_ALLOWED_HOSTS."
            return problem(403, "host", f'This server does not answer to the Host "{host}". {advice}')
        if _from_another_origin(scope["method"], headers):
            page = headers.get("origin", "another site")
            return problem(403, "origin", f"A page on another origin ({page}) may not call this server.")
        return None

    def _is_ours(self, name: str, scope: Scope) -> bool:
        if name and (name in self._names or name == scope["server"][0] or is_loopback(name)):
            return True
        # A probe calls by the pod's or the node's address, which may be translated on the way.
        return scope["path"] in PROBES and _address(name) is not None


def is_loopback(name: str) -> bool:
    """Whether this is an address that only this machine can use.

    >>> [is_loopback(name) for name in ("127.0.0.2", "::1", "::ffff:127.0.0.1", "192.0.2.1", "127.example")]
    [True, True, True, False, False]
    """
    address = _address(name)
    return address is not None and (getattr(address, "ipv4_mapped", None) or address).is_loopback


@lru_cache(256)
def _address(name: str) -> IPv4Address | IPv6Address | None:
    try:
        return ip_address(name)
    except ValueError:
        return None


def host_name(address: str) -> str:
    """The name alone, or "" where there is none.

    >>> [host_name(a) for a in ("Archive.Example.:3000", "[::1]:3000", "https://archive.example/", "[")]
    ['archive.example', '::1', 'archive.example', '']
    """
    try:
        return (urlsplit(address if "://" in address else f"//{address}").hostname or "").rstrip(".")
    except ValueError:
        return ""


def _from_another_origin(method: str, headers: Headers) -> bool:
    # The scheme is not compared, since a proxy in front may have ended TLS.
    if "origin" in headers and headers["origin"].partition("://")[2].lower() != headers["host"].lower():
        return True
    # Following a link to the server shows the linking page nothing.
    followed_link = method == "GET" and headers.get("sec-fetch-dest") == "document"
    return headers.get("sec-fetch-site", "none") not in ("none", "same-origin") and not followed_link
