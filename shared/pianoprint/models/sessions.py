"""Opening a graph with ONNX Runtime."""

from typing import Any

import onnxruntime


def open_session(graph: bytes, *, threads: int, keep_memory: bool = True) -> Any:
    """With `keep_memory`, what a run has freed is kept for the next, which is faster."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_cpu_mem_arena = keep_memory
    options.enable_mem_pattern = False  # it would keep a plan for every input length ever seen
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
