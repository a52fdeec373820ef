"""Which addresses the operator allows webhooks to go to."""

from collections.abc import Sequence
from contextlib import suppress

from pydantic import HttpUrl, ValidationError

from pianoprint.errors import InputError

SETTING = "PIANOPRINT_WEBHOOK_HOSTS"


def check_address(url: str, allowed: Sequence[str]) -> str:
    """The URL in its one normal spelling, so that the HTTP client cannot read another host out of it.

    >>> check_address("HTTPS://Example.org:443/a b#c", ["example.org"])
    'https://example.org/a%20b'
    """
    try:
        address = HttpUrl(url.strip().partition("#")[0])
    except ValidationError:
        advice = "Write it in full, as https://catalogue.example.org/hook."
        raise InputError(f'"{url[:200]}" is not a web address. {advice}', "webhook-address") from None
    if address.username or address.password:
        advice = "Leave them out, and have the receiver check the signature."
        raise InputError(
            f"A webhook's address cannot hold a user name or password. {advice}", "webhook-address"
        )
    if not any(_covers(entry, address) for entry in allowed):
        place = f"{address.host}:{address.port}"
        advice = f"To allow it, add {place} to {SETTING}, for the server and every worker."
        raise InputError(f'Webhooks may not be sent to "{url[:200]}". {advice}', "webhook-not-allowed")
    return str(address)


def _covers(entry: str, address: HttpUrl) -> bool:
    """An entry is a host, a host with a port, or a URL. One that is none of these allows nothing."""
    if entry.count(":") > 1 and "[" not in entry and "/" not in entry:
        entry = f"[{entry}]"  # a bare IPv6 address
    any_port = "/" not in entry and ":" not in entry.rpartition("]")[2]
    with suppress(ValidationError):
        allowed = HttpUrl(entry if "://" in entry else f"{address.scheme}://{entry}")
        under = (allowed.path or "").rstrip("/") + "/"
        return (
            (allowed.scheme, allowed.host) == (address.scheme, address.host)
            and (any_port or allowed.port == address.port)
            and f"{address.path}/".startswith(under)
        )
    return False
