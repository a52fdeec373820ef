"""Child processes that end with their parent, even when the parent is killed outright.

The parent holds the child's standard input open. The system closes it however the parent ends.
"""

import os
import signal
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress


def start(
    module: str,
    arguments: Sequence[str],
    variables: Mapping[str, str],
    *,
    output: int | None = None,
    descriptors: Sequence[int] = (),
) -> subprocess.Popen[bytes]:
    # A group of its own keeps the terminal's Ctrl-C from it. A session of its own would too, but Linux
    # shares the cores evenly between sessions, whatever their priority.
    return subprocess.Popen(
        [sys.executable, "-P", "-m", module, *arguments],
        env={**os.environ, **variables},
        stdin=subprocess.PIPE,
        stdout=output,
        stderr=subprocess.STDOUT if output else None,
        pass_fds=descriptors,
        process_group=0,
    )


def kill(child: subprocess.Popen[bytes]) -> None:
    """End the child and everything that it started."""
    with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group of zombies
        os.killpg(child.pid, signal.SIGKILL)
    child.wait()
    with suppress(BrokenPipeError):
        if child.stdin:
            child.stdin.close()


def notify(child: subprocess.Popen[bytes]) -> None:
    with suppress(BrokenPipeError):
        if child.stdin:
            os.write(child.stdin.fileno(), b"\n")


def watch_parent(orphaned: Callable[[], None]) -> threading.Event:
    """In the child: call `orphaned` when the parent is gone. The event is set by the parent's `notify`."""
    notified = threading.Event()

    def listen() -> None:
        # Not sys.stdin, whose lock a forked process would inherit held.
        while os.read(0, 1):
            notified.set()
        orphaned()

    threading.Thread(target=listen, name="parent", daemon=True).start()
    return notified
