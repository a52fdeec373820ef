"""Who sent a request."""

from starlette.requests import HTTPConnection

from pianoprint.archive.access.caller import Caller


def caller_of(request: HTTPConnection) -> Caller:
    """The holder of the request's key. Without one it is NOBODY."""
    caller: Caller = request.scope["caller"]
    return caller
