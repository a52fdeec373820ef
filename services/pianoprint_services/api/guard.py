"""Keep other sites' pages away from a server that a browser on the same machine can reach."""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from pianoprint.settings import read_settings
from pianoprint_services.api.problems import problem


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
        if not self._is_ours(host_name(host), reached_at=scope["server"][0]):
            advice = "If it is one of yours, add it to PIANOPRINT_ALLOWED_HOSTS."
            return problem(403, "host", f'This server does not answer to the Host "{host}". {advice}')
        if _from_another_origin(scope["method"], headers):
            page = headers.get("origin", "another site")
            return problem(403, "origin", f"A page on another origin ({page}) may not call this server.")
        return None

    def _is_ours(self, name: str, *, reached_at: str) -> bool:
        try:
            return bool(name) and (name in self._names or name == reached_at or ip_address(name).is_loopback)
        except ValueError:
            return False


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
