"""Running ONNX graphs: those that ship with pianoprint in this process, and any other within bounds."""

import hashlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from pianoprint.cancellation import stop_if_cancelled
from pianoprint.models.folder import MANIFEST, ModelFolder
from pianoprint.models.graph_process import GraphProcess
from pianoprint.models.sessions import open_session
from pianoprint.settings import read_settings

_BOUNDED = GraphProcess()


class Graph:
    """A graph with one output. `threads` is for a shipped graph's own arithmetic; 0 means every core."""

    def __init__(self, data: bytes, *, threads: int = 1) -> None:
        key = hashlib.sha256(data).hexdigest()
        self._run: Callable[[dict[str, NDArray[Any]]], NDArray[Any]]
        if key in _shipped():
            session = open_session(data, threads=threads)
            self._run = lambda inputs: session.run(None, inputs)[0]
        else:
            self._run = partial(_BOUNDED.run, key, data, limits=read_settings())

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        stop_if_cancelled()
        return self._run(inputs)


@cache
def _shipped() -> frozenset[str]:
    """By checksum, so that a model that was trained on a shipped one's towers is as fast as that one."""
    manifests = (Path(__file__).parent.parent / "shipped").glob(f"*/{MANIFEST}")
    folders = (ModelFolder.open(manifest.parent) for manifest in manifests)
    return frozenset(checksum for folder in folders for checksum in folder.manifest.checksums.values())
