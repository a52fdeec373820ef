"""The notes in a stretch of piano sound."""

import functools
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait

from threadpoolctl import threadpool_limits

from pianoprint import parallel
from pianoprint.arrays import Singles
from pianoprint.audio.formats import RATE
from pianoprint.audio.network import windows
from pianoprint.audio.network.convolutions import Convolutions
from pianoprint.audio.network.encoder import Encoder
from pianoprint.audio.network.graphs import on_cuda
from pianoprint.audio.network.intervals import Decoder, Note
from pianoprint.audio.network.key_filter import KeyFilter, may_sound
from pianoprint.audio.network.spectrum import Spectrum
from pianoprint.audio.network.weights import VERSION, read_weights
from pianoprint.cancellation import POLL_SECONDS, holding, stop_if_cancelled
from pianoprint.performance.notes import Performance

__all__ = ["NAME", "RATE", "find_notes"]

NAME = f"transkun {VERSION}"
MOST_WINDOWS_AT_ONCE = 3  # bounds the memory; further cores share these windows' work

_loading = threading.Lock()


class Network:
    def __init__(self, *, exact: bool = False) -> None:
        """`exact` does without 8-bit products, as a card always does. On a CPU it is much slower."""
        weights = read_weights()
        exact = exact or on_cuda()
        self.spectrum = Spectrum(weights)
        with ThreadPoolExecutor(parallel.cores()) as cores:
            convolutions = cores.submit(Convolutions, weights, exact=exact)
            decoder = cores.submit(Decoder, weights)
            self.encoder = Encoder(weights, cores, exact=exact)
        self.convolutions, self.decoder = convolutions.result(), decoder.result()

    def notes_in(self, window: Singles, cores: Executor, keys: KeyFilter = may_sound) -> list[Note]:
        if window.min() == window.max():
            return []
        mel = cores.submit(self.spectrum, window).result()
        return self.decoder(*self.encoder(self.convolutions(mel, cores), cores, keys), mel, cores)


_network = functools.cache(Network)


def find_notes(
    blocks: Iterable[Singles], *, threads: int = 0, progress: Callable[[float], None] = lambda seconds: None
) -> Performance:
    """Transcribe one continuous stretch, given as mono blocks at RATE. Times count from its start.

    `threads` (0 for all cores) does not change the notes. `progress` gets the seconds done.
    """
    with holding(_loading), threadpool_limits(1, user_api="blas"):
        network = _network()
    threads = threads or parallel.cores()
    at_once = min(threads, MOST_WINDOWS_AT_ONCE)
    running: deque[tuple[float, float, Future[list[Note]]]] = deque()
    seconds = 0.0

    def counted() -> Iterator[Singles]:
        nonlocal seconds
        for block in blocks:
            stop_if_cancelled()
            seconds += len(block) / RATE
            yield block

    def oldest() -> tuple[float, list[Note]]:
        start, end, future = running.popleft()
        while not wait([future], POLL_SECONDS).done:
            stop_if_cancelled()
        notes = future.result()
        progress(min(end, seconds))
        return start, notes

    def transcribed() -> Iterator[tuple[float, list[Note]]]:
        for start, window in windows.cut(counted()):
            running.append(
                (start, start + len(window) / RATE, waiters.submit(network.notes_in, window, cores))
            )
            if len(running) > at_once:
                yield oldest()
        while running:
            yield oldest()

    # Each of `waiters` takes a window through the network, and hands `cores` the arithmetic in small pieces.
    with threadpool_limits(1, user_api="blas"), ThreadPoolExecutor(at_once) as waiters:
        cores = ThreadPoolExecutor(threads)
        try:
            performance = windows.join(transcribed())
        finally:
            cores.shutdown(cancel_futures=True)
    return performance[performance.onset < seconds]
