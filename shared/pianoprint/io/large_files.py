"""A process reads one large chart file or score at a time, since each takes many times its size in memory.

A server's own line for large uploads cannot do this: a small zip may hold a large file.
"""

from contextlib import AbstractContextManager, nullcontext
from threading import RLock

from pianoprint.cancellation import holding

LARGE = 2**19  # bytes, unpacked
_TURN = RLock()


def turn_to_read(size: int) -> AbstractContextManager[None]:
    return holding(_TURN) if size > LARGE else nullcontext()
