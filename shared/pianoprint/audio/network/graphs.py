"""The network's layers as ONNX graphs, built from the weights each time that they are loaded."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from pianoprint.audio.network.weights import Floats, Weights

WIDTH = 256
HEADS = 8
FUSED = "com.microsoft"  # ONNX Runtime's own operators
# Without VNNI, x86 adds pairs of products in 16 bits, and 2 * 255 * 64 is the most that fits.
LARGEST_WEIGHT = 64


class Graph:
    """A graph under construction. Values are known by their names."""

    def __init__(self, *, eight_bit: bool) -> None:
        self._eight_bit = eight_bit
        self._nodes: list[Any] = []
        self._constants: list[Any] = []

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def linear(self, x: str, matrix: Floats, bias: Floats | None = None) -> str:
        """x @ matrix + bias"""
        if not self._eight_bit:
            product = self.add("MatMul", x, matrix)
            return product if bias is None else self.add("Add", product, bias)
        step = np.maximum(np.abs(matrix).max(axis=0), 1e-20) / LARGEST_WEIGHT
        whole = np.rint(matrix / step).astype(np.int8)
        return self.add(
            "DynamicQuantizeMatMul", x, whole, step, "", "" if bias is None else bias, domain=FUSED
        )

    def normalised(self, x: str) -> str:
        return self.add("SimplifiedLayerNormalization", x, np.ones(WIDTH, np.float32), axis=-1, epsilon=1e-6)

    def finish(self, inputs: dict[str, list[int | str]], output: str) -> bytes:
        graph = helper.make_graph(
            self._nodes,
            "transkun",
            [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape) for name, shape in inputs.items()],
            [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)],
            self._constants,
        )
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)]
        return bytes(helper.make_model(graph, opset_imports=operators, ir_version=8).SerializeToString())

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


def convolutions(weights: Weights, band_positions: Floats, *, eight_bit: bool) -> bytes:
    """From `mel` (1, 6, frames, 229) to tokens (1, steps, 58, WIDTH): one for eight frames and four bands."""
    graph = Graph(eight_bit=eight_bit)

    def layer(name: str) -> tuple[Floats, Floats]:
        return weights[f"backbone.{name}.weight"], weights[f"backbone.{name}.bias"]

    x = graph.add("Conv", "mel", *layer("inputConv"), pads=[1] * 4)
    x = graph.add("Add", x, band_positions.T[:, None])
    for index, strides in (1, [2, 1]), (5, [2, 2]), (9, [2, 2]), (13, [1, 1]):
        x = graph.add(
            "Conv",
            x,
            *layer(f"downConv.{index}"),
            strides=strides,
            pads=[5, 3, 4, 2] if index == 1 else [1] * 4,
        )
        groups = graph.add("Reshape", x, np.array([1, 4, -1]))
        groups = graph.add("InstanceNormalization", groups, np.ones(4, np.float32), np.zeros(4, np.float32))
        x = graph.add("Reshape", groups, graph.add("Shape", x))
        gain, shift = layer(f"downConv.{index + 1}")
        x = graph.add("Add", graph.add("Mul", x, gain[:, None, None]), shift[:, None, None])
        if index != 13:
            x = graph.add("Gelu", x, domain=FUSED)
    return graph.finish({"mel": [1, 6, "frames", 229]}, graph.add("Transpose", x, perm=[0, 2, 3, 1]))


def attention_block(weights: Weights, layer: int, axis: str, *, eight_bit: bool) -> bytes:
    """`tokens` (rows, n, WIDTH) attend to `memory` (rows, m, WIDTH) row by row, and are then fed forward."""
    graph = Graph(eight_bit=eight_bit)
    attend, feed = (f"backbone.encoderLayers.{layer}.{kind}Block{axis}" for kind in ("mha", "fnn"))

    def added(x: str, update: str, block: str, name: str) -> str:
        scale, prefix = weights[f"{block}.scale"], f"{block}.module.{name}"
        return graph.add(
            "Add",
            x,
            graph.linear(update, weights[f"{prefix}.weight"].T * scale, weights[f"{prefix}.bias"] * scale),
        )

    query = graph.linear(graph.normalised("tokens"), weights[f"{attend}.module.q_proj_weight"])
    key, value = (graph.linear("memory", weights[f"{attend}.module.{name}_proj_weight"]) for name in "kv")
    found = graph.add("MultiHeadAttention", query, key, value, num_heads=HEADS, domain=FUSED)
    x = added("tokens", found, attend, "out_proj")
    hidden = graph.linear(
        graph.normalised(x), weights[f"{feed}.module.0.weight"].T, weights[f"{feed}.module.0.bias"]
    )
    x = added(x, graph.add("Gelu", hidden, domain=FUSED), feed, "3")
    return graph.finish({"tokens": ["rows", "n", WIDTH], "memory": ["rows", "m", WIDTH]}, x)
