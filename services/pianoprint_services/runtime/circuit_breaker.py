"""Leave something that has failed alone for a while, so that requests do not each wait for it."""

import time

SHORTEST_PAUSE, LONGEST_PAUSE = 1.0, 8.0  # seconds


class CircuitBreaker:
    """For use from the event loop only."""

    def __init__(self) -> None:
        self._pause = self._until = 0.0

    def is_open(self) -> bool:
        """Whether to skip a call. After each pause one call goes ahead, to find out for the others."""
        if time.monotonic() < self._until:
            return True
        if self._pause:
            self._pause = min(2 * self._pause, LONGEST_PAUSE)
            self._until = time.monotonic() + self._pause
        return False

    def failed(self) -> bool:
        """Start a pause, and tell whether the outage is new."""
        new = not self._pause
        self._pause = self._pause or SHORTEST_PAUSE
        self._until = time.monotonic() + self._pause
        return new

    def close(self) -> None:
        self._pause = self._until = 0.0
