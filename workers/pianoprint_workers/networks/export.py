"""From torch to ONNX, checked against torch before anything is kept."""

import logging
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
import torch
from onnx import numpy_helper
from torch import nn

from pianoprint.models.graphs import Graph
from pianoprint_workers.networks.quantising import Example, quantised

TOLERANCE = 0.01  # of the output's size: weights are stored at half precision
INTEGER_TOLERANCE = 0.25  # of one step's output; a tenth is usual, and the mean over many steps is closer


def export(
    network: nn.Module,
    examples: Sequence[Example],
    free: Mapping[str, Mapping[int, Any]],
    *,
    typical: Sequence[Example] = (),
) -> bytes:
    """The first example is traced, and all are checked. `free` gives the axes whose length varies.

    Given `typical` inputs, the graph works in 8-bit integers, unless that would stray too far.
    """
    network = network.cpu().float().eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            network,
            tuple(map(torch.from_numpy, examples[0].values())),
            input_names=list(examples[0]),
            dynamic_shapes=tuple(free.get(name) for name in examples[0]),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    if typical:
        data = _compact(quantised(program.model_proto, typical))
        if _error(data, network, examples) <= INTEGER_TOLERANCE:
            return data
    data = _compact(program.model_proto)
    if not (error := _error(data, network, examples)) <= TOLERANCE:
        raise RuntimeError(f"The exported graph differs from the trained network by {error:.1%}.")
    return data


def _error(data: bytes, network: nn.Module, examples: Sequence[Example]) -> float:
    """The largest, as a share of the output's size."""
    graph, errors = Graph(data, threads=0), []
    for example in examples:
        with torch.no_grad():
            expected = network(*map(torch.from_numpy, example.values())).numpy()
        errors.append(np.linalg.norm(graph(**example) - expected) / (np.linalg.norm(expected) + 1e-9))
    return float(np.max(errors))


def _compact(model: onnx.ModelProto) -> bytes:
    """Halve the weights on disk, and drop the exporter's notes, which name the trainer's own folders."""
    graph = model.graph
    parts: list[Any] = [model, graph, *graph.node, *graph.input, *graph.output, *graph.initializer]
    for part in parts:
        del part.metadata_props[:]
    del graph.value_info[:]
    for tensor in graph.initializer:
        if tensor.data_type == onnx.TensorProto.FLOAT and np.prod(tensor.dims) > 1000:
            name = tensor.name
            tensor.CopyFrom(
                numpy_helper.from_array(numpy_helper.to_array(tensor).astype(np.float16), f"{name}.half")
            )
            # ONNX Runtime folds this when it loads the graph, so the arithmetic stays float32.
            graph.node.insert(
                0, onnx.helper.make_node("Cast", [tensor.name], [name], to=onnx.TensorProto.FLOAT)
            )
    return bytes(model.SerializeToString())
