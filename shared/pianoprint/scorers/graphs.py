"""Running ONNX graphs."""

from typing import Any

import onnxruntime
from numpy.typing import NDArray


class Graph:
    """A graph with one output. `threads` is for its own arithmetic; 0 means every core."""

    def __init__(self, data: bytes, *, threads: int = 1) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads
        options.enable_mem_pattern = False  # it would keep a plan for every input length ever seen
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        self._session = onnxruntime.InferenceSession(data, options, providers=["CPUExecutionProvider"])

    def __call__(self, **inputs: NDArray[Any]) -> NDArray[Any]:
        output: NDArray[Any] = self._session.run(None, inputs)[0]
        return output
