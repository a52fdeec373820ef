"""Someone whom a server has let in, and what they may do."""

import getpass
import hashlib
import os
import secrets
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Literal, get_args

Scope = Literal["attribute", "curate", "train", "admin"]
SCOPES: tuple[Scope, ...] = get_args(Scope)


@dataclass(frozen=True)
class Caller:
    name: str
    scopes: frozenset[str]
    id: str = ""  # of the key, whose name may be given out again once it is revoked; "" without a key
    rate_limit: int | None = None  # requests a minute; None takes the server's setting


NOBODY = Caller("", frozenset())  # without a key
OPERATOR = "operator"  # the name of the key in PIANOPRINT_ADMIN_KEY
OWNER = "owner"  # the name of the key that a server makes for itself
RETENTION = Caller("retention period", frozenset(SCOPES))

# For whom the work in hand is done. A server sets it for each request, and the job records go by it.
acting: ContextVar[Caller] = ContextVar("acting")


def actor() -> Caller:
    """Outside a request it is the system's user, who has the home folder and so everything."""
    if caller := acting.get(None):
        return caller
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        user = f"user {os.getuid()}"
    return Caller(f"{user} (command line)", frozenset(SCOPES))


def new_secret() -> str:
    return f"pp_{secrets.token_urlsafe(32)}"


def digest(secret: str) -> str:
    """What is stored of a key or a session. They are random, not remembered, so a fast hash is enough."""
    return hashlib.sha256(secret.encode()).hexdigest()
