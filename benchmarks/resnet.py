"""The paper's network, to measure against: ResNet-50 over a piano roll, with random weights."""

import numpy as np
import onnxruntime
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

CLIP_SECONDS = 30
ROLL = (1, 1, 88, 3000)  # one clip: 88 keys, 100 frames a second
PIANISTS = 20
STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))  # width and number of bottleneck blocks


class _Graph:
    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.weights: list[TensorProto] = []
        self._random = np.random.default_rng(0)

    def node(self, kind: str, *inputs: str, **attributes: list[int]) -> str:
        output = f"value{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))  # type: ignore[arg-type]
        return output

    def weight(self, *shape: int, fan_in: int) -> str:
        # Scaled so that values neither vanish nor overflow: denormal numbers would slow the network unfairly.
        values = self._random.standard_normal(shape, dtype=np.float32) * np.float32(fan_in**-0.5)
        self.weights.append(numpy_helper.from_array(values, f"weight{len(self.weights)}"))
        return str(self.weights[-1].name)

    def conv(self, x: str, into: int, out: int, *, size: int = 1, stride: int = 1) -> str:
        """With its batch normalisation folded into weights and bias, as any export for inference does."""
        fan_in = into * size * size
        kernel, bias = self.weight(out, into, size, size, fan_in=fan_in), self.weight(out, fan_in=fan_in)
        return self.node("Conv", x, kernel, bias, strides=[stride] * 2, pads=[size // 2] * 4)

    def bottleneck(self, x: str, into: int, width: int, stride: int) -> str:
        y = self.node("Relu", self.conv(x, into, width))
        y = self.node("Relu", self.conv(y, width, width, size=3, stride=stride))
        y = self.conv(y, width, 4 * width)
        shortcut = x if into == 4 * width else self.conv(x, into, 4 * width, stride=stride)
        return self.node("Relu", self.node("Add", y, shortcut))


class ResNet50:
    def __init__(self) -> None:
        graph = _Graph()
        x = graph.node("Relu", graph.conv("roll", 1, 64, size=7, stride=2))
        x = graph.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)
        channels = 64
        for stage, (width, blocks) in enumerate(STAGES):
            for block in range(blocks):
                x = graph.bottleneck(x, channels, width, stride=2 if stage and not block else 1)
                channels = 4 * width
        x = graph.node("Flatten", graph.node("GlobalAveragePool", x))
        scores = graph.node("MatMul", x, graph.weight(channels, PIANISTS, fan_in=channels))
        network = helper.make_graph(
            graph.nodes,
            "resnet50",
            [helper.make_tensor_value_info("roll", TensorProto.FLOAT, ROLL)],
            [helper.make_tensor_value_info(scores, TensorProto.FLOAT, (1, PIANISTS))],
            graph.weights,
        )
        model = helper.make_model_gen_version(network, opset_imports=[helper.make_opsetid("", 17)])
        self.parameters = sum(int(np.prod(weight.dims)) for weight in graph.weights)
        self._session = onnxruntime.InferenceSession(
            model.SerializeToString(), providers=["CPUExecutionProvider"]
        )

    def score(self, roll: NDArray[np.float32]) -> NDArray[np.float32]:
        scores: NDArray[np.float32] = self._session.run(None, {"roll": roll})[0]
        return scores
