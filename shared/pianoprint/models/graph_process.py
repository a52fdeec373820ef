"""A child process in which graphs run within bounds on time and memory.

ONNX Runtime cannot be stopped inside an operator, and what a graph costs may depend on its input. So only
the operating system can bound it. Messages are JSON, the graph's bytes and plain arrays: nothing is pickled.
"""

import io
import json
import os
import resource
import signal
import subprocess
import sys
import threading
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache
from multiprocessing.connection import Connection, Pipe
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pianoprint.cancellation import POLL_SECONDS, holding, stop_if_cancelled
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.models.sessions import open_session
from pianoprint.parallel import cores

LARGEST_OUTPUT = 32 * 2**20  # bytes: it is held by the parent, outside the bound
GRAPHS_HELD = 16
WEIGHTS_ROOM = (
    4  # times a graph's size, on top of the bound: 16-bit weights are widened and copied on loading
)
MOST_THREADS = 4  # of one graph; their stacks count as memory
_SEND_GRAPH, _DONE, _NO_MEMORY = b"send", b"done", b"memory"


class _NoMemoryError(Exception):
    pass


class GraphProcess:
    """Runs one graph at a time, so that its bound on memory holds for all models together."""

    def __init__(self) -> None:
        self._forget()
        os.register_at_fork(after_in_child=self._forget)

    def _forget(self) -> None:
        self._turn = threading.Lock()
        self._child: tuple[subprocess.Popen[bytes], Connection] | None = None

    def run(self, key: str, graph: bytes, inputs: Mapping[str, NDArray[Any]], limits: Limits) -> NDArray[Any]:
        """The graph's first output. `key` is its SHA-256."""
        with holding(self._turn):
            if self._child and self._child[0].poll() is None:
                with suppress(_NoMemoryError):  # other graphs may hold it, so this one gets a new process
                    return self._call(key, graph, inputs, limits)
            self._start()
            try:
                return self._call(key, graph, inputs, limits)
            except _NoMemoryError:
                raise _too_costly(f"{limits.max_graph_bytes:,} bytes of memory", "BYTES") from None

    def _start(self) -> None:
        self._stop()
        ours, theirs = Pipe()
        with theirs:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", __name__, str(theirs.fileno())],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                env=_environment(),
            )
        self._child = process, ours

    def _stop(self) -> None:
        if self._child:
            (process, line), self._child = self._child, None
            process.kill()
            process.wait()
            line.close()

    def _call(
        self, key: str, graph: bytes, inputs: Mapping[str, NDArray[Any]], limits: Limits
    ) -> NDArray[Any]:
        assert self._child
        process, line = self._child

        def receive() -> bytes:
            while not line.poll(POLL_SECONDS):
                stop_if_cancelled()
            return line.recv_bytes()

        try:
            call = [key, len(graph), list(inputs), limits.max_graph_seconds, limits.max_graph_bytes]
            line.send_bytes(json.dumps(call).encode())
            for array in inputs.values():
                _send_array(line, array)
            if (outcome := receive()) == _SEND_GRAPH:
                line.send_bytes(graph)
                outcome = receive()
            if outcome == _DONE:
                return _receive_array(line)
        except (EOFError, OSError):
            status = process.wait()
            self._stop()
            if status == -signal.SIGPROF:
                raise _too_costly(f"{limits.max_graph_seconds:g} seconds", "SECONDS") from None
            raise _NoMemoryError from None  # native code that is refused memory often just ends
        except BaseException:
            self._stop()
            raise
        if outcome == _NO_MEMORY:
            self._stop()
            raise _NoMemoryError
        raise RuntimeError(outcome.decode())


def _environment() -> dict[str, str]:
    """Without pianoprint's settings, which hold secrets. Each thread of BLAS would reserve memory."""
    ours = {name: value for name, value in os.environ.items() if not name.startswith("PIANOPRINT_")}
    return ours | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "OPENBLAS_NUM_THREADS": "1"}


def _too_costly(allowance: str, setting: str) -> InputError:
    return InputError(
        f"A graph of this model needs more than {allowance} for one step, and was stopped. "
        f"Use another model or, if you trust this one, raise PIANOPRINT_MAX_GRAPH_{setting}.",
        "costly-model",
    )


def _send_array(line: Connection, array: NDArray[Any]) -> None:
    np.save(buffer := io.BytesIO(), array, allow_pickle=False)
    line.send_bytes(buffer.getbuffer())


def _receive_array(line: Connection) -> NDArray[Any]:
    array: NDArray[Any] = np.load(io.BytesIO(line.recv_bytes()), allow_pickle=False)
    return array


def _serve(line: Connection) -> None:
    @lru_cache(maxsize=GRAPHS_HELD)
    def session(key: str) -> Any:
        line.send_bytes(_SEND_GRAPH)
        return open_session(line.recv_bytes(), threads=min(cores(), MOST_THREADS), keep_memory=False)

    largest = 0
    while True:
        key, size, names, seconds, memory = json.loads(line.recv_bytes())
        largest = max(largest, size)
        memory += WEIGHTS_ROOM * largest
        inputs = {name: _receive_array(line) for name in names}
        resource.setrlimit(resource.RLIMIT_DATA, (memory, resource.getrlimit(resource.RLIMIT_DATA)[1]))
        # Processor time, so that a busy machine stops no sound model. The signal ends the process.
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            output = session(key).run(None, inputs)[0]
            if output.dtype.hasobject or output.nbytes > LARGEST_OUTPUT:
                raise ValueError(f"a graph must give numbers, and at most {LARGEST_OUTPUT:,} bytes of them")
        except Exception as error:
            said = f"{type(error).__name__}: {error}"
            starved = any(sign in said for sign in ("MemoryError", "bad_alloc", "allocate memory"))
            line.send_bytes(_NO_MEMORY if starved else said[:1000].encode(errors="replace"))
        else:
            line.send_bytes(_DONE)
            _send_array(line, output)


if __name__ == "__main__":
    # The parent decides when this ends, so that requests in hand can finish after Ctrl-C.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    with suppress(EOFError, OSError):
        _serve(Connection(int(sys.argv[1])))
