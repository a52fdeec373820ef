"""Building small ONNX graphs and running them. They are built anew at each start, so no cache is needed."""

import functools
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import TensorProto, helper, numpy_helper

from pianoprint.arrays import Singles
from pianoprint.audio.network.weights import Weights

CUDA = "CUDAExecutionProvider"
FUSED = "com.microsoft"  # ONNX Runtime's own operators
# Without VNNI, x86 adds pairs of products in 16 bits, and clips what does not fit. Inputs of both signs are
# stored around 128, and overflow often with larger weights. A GELU's output is mostly near 0, and does not.
LARGEST_WEIGHT, LARGEST_AFTER_GELU = 88, 127
VECTORS_AT_ONCE = 480


Layer = Callable[..., Singles]  # takes its graph's inputs by name


class Graph:
    """A graph under construction, whose values go by names. Unless `exact`, its products are in 8 bits."""

    def __init__(self, *, exact: bool) -> None:
        self._exact = exact
        self._nodes: list[Any] = []
        self._constants: list[Any] = []
        self._inputs: list[Any] = []
        self._gelus: set[str] = set()

    def input(self, name: str, kind: int = TensorProto.FLOAT) -> str:
        self._inputs.append(helper.make_tensor_value_info(name, kind, None))
        return name

    def add(self, operator: str, *inputs: str | NDArray[Any], **attributes: Any) -> str:
        names = [each if isinstance(each, str) else self._constant(each) for each in inputs]
        output = f"{operator}{len(self._nodes)}"
        self._nodes.append(helper.make_node(operator, names, [output], **attributes))
        return output

    def linear(self, x: str, matrix: Singles, bias: Singles | None = None) -> str:
        """x @ matrix + bias"""
        if self._exact:
            product = self.add("MatMul", x, matrix)
            return product if bias is None else self.add("Add", product, bias)
        rounded = self._rounded(matrix, x)
        return self.add("DynamicQuantizeMatMul", x, *rounded, "", "" if bias is None else bias, domain=FUSED)

    def convolution(self, pixels: str, patches: str, matrix: Singles, bias: Singles) -> str:
        """`linear` on the rows of `pixels` that each row of `patches` lists, end to end. Row -1 is zero."""

        def gathered(rows: str) -> str:
            padded = self.add("Pad", rows, np.array([0, 0, 1, 0]), zero)
            return self.add("Reshape", self.add("Gather", padded, patches), np.array([0, -1]))

        zero = ""
        if self._exact:
            return self.linear(gathered(pixels), matrix, bias)
        rounded = self.add("DynamicQuantizeLinear", pixels)
        step, zero = f"{rounded}_step", f"{rounded}_zero"
        self._nodes[-1].output.extend((step, zero))
        whole, steps = self._rounded(matrix, pixels)
        return self.add(
            "MatMulIntegerToFloat", gathered(rounded), whole, step, steps, zero, "", bias, domain=FUSED
        )

    def gelu(self, x: str) -> str:
        self._gelus.add(output := self.add("Gelu" if self._exact else "FastGelu", x, domain=FUSED))
        return output

    def perceptron(self, x: str, weights: Weights, name: str) -> str:
        """The two linear layers called `name`, with a GELU between them."""
        hidden = self.gelu(self.linear(x, weights[f"{name}.0.weight"].T, weights[f"{name}.0.bias"]))
        return self.linear(hidden, weights[f"{name}.3.weight"].T, weights[f"{name}.3.bias"])

    def layer(self, output: str) -> Layer:
        session = self._session(output, cuda=on_cuda())
        return lambda **inputs: session.run(
            None, {name: np.ascontiguousarray(x) for name, x in inputs.items()}
        )[0]

    def _session(self, output: str, *, cuda: bool) -> Any:
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        model = helper.make_model(
            helper.make_graph(self._nodes, "transkun", self._inputs, outputs, self._constants),
            opset_imports=[helper.make_opsetid("", 17), helper.make_opsetid(FUSED, 1)],
            ir_version=8,
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # the caller shares the work out among the cores
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL  # fused by hand
        options.enable_cpu_mem_arena = False  # each session would keep the most that it ever needed
        options.enable_mem_pattern = False
        providers = [CUDA] * cuda + ["CPUExecutionProvider"]
        return onnxruntime.InferenceSession(model.SerializeToString(), options, providers=providers)

    def _rounded(self, matrix: Singles, x: str) -> tuple[NDArray[np.int8], Singles]:
        """Whole numbers to multiply `x` by, and the step that one stands for in each column."""
        largest = LARGEST_AFTER_GELU if x in self._gelus else LARGEST_WEIGHT
        step = np.maximum(np.abs(matrix).max(axis=0), 1e-20) / largest
        return np.rint(matrix / step).astype(np.int8), step

    def _constant(self, array: NDArray[Any]) -> str:
        name = f"constant{len(self._constants)}"
        self._constants.append(numpy_helper.from_array(array, name))
        return name


@functools.cache
def on_cuda() -> bool:
    """A CUDA build of ONNX Runtime that finds no card falls back to the CPU, so we try it."""
    if CUDA not in onnxruntime.get_available_providers():
        return False
    onnxruntime.preload_dlls()  # finds CUDA and cuDNN where pip put them
    graph = Graph(exact=True)
    return CUDA in graph._session(graph.add("Neg", graph.input("x")), cuda=True).get_providers()


def in_pieces(work: Callable[[slice], Any], rows: int, row_length: int, cores: Executor) -> list[Any]:
    """Do `work` on a few rows at a time. They stay in a CPU's cache, and get an 8-bit scale of their own."""
    step = rows if on_cuda() else max(VECTORS_AT_ONCE // row_length, 1)
    return list(cores.map(work, [slice(start, start + step) for start in range(0, rows, step)]))
