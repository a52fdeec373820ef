"""Turn work away at the door once enough of it is waiting."""

from collections.abc import Iterator
from contextlib import contextmanager

from pianoprint_services.runtime.problems import RefusalError


class RequestLimit:
    """Counts requests of one sort. Only the event loop uses it, so it needs no lock."""

    def __init__(self, sort: str, *, retry_after: int) -> None:
        self._sort, self._retry_after, self._count = sort, retry_after, 0

    @contextmanager
    def admit(self, most: int) -> Iterator[None]:
        if self._count >= most:
            detail = f"The server has all the {self._sort} in hand that it takes ({most}). Try again shortly."
            raise RefusalError(503, "overloaded", detail, {"Retry-After": str(self._retry_after)})
        self._count += 1
        try:
            yield
        finally:
            self._count -= 1


def audio_limit() -> RequestLimit:
    return RequestLimit("audio files", retry_after=10)  # a place comes free only when a file is transcribed
