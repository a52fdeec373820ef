"""Who sent a request."""

from starlette.requests import HTTPConnection

from pianoprint.archive.access.caller import Caller

__all__ = ["Caller", "caller_of"]


def caller_of(request: HTTPConnection) -> Caller:
    """The holder of the request's key. Without one it is NOBODY."""
    caller: Caller = request.scope["caller"]
    return caller
