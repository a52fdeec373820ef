"""Leave something that has failed alone for a while, so that requests do not each wait for it."""

import time

SHORTEST_REST, LONGEST_REST = 1.0, 8.0  # seconds


class Outage:
    """For use from the event loop only."""

    def __init__(self) -> None:
        self._rest = self._until = 0.0

    def resting(self) -> bool:
        """Whether to skip a call. After each rest one call goes ahead, to find out for the others."""
        if time.monotonic() < self._until:
            return True
        if self._rest:
            self._rest = min(2 * self._rest, LONGEST_REST)
            self._until = time.monotonic() + self._rest
        return False

    def failed(self) -> bool:
        """Start a rest, and tell whether the outage is new."""
        new = not self._rest
        self._rest = self._rest or SHORTEST_REST
        self._until = time.monotonic() + self._rest
        return new

    def end(self) -> None:
        self._rest = self._until = 0.0
