"""A graph's convolutions in 8-bit integers, which a CPU runs twice as fast."""

import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import onnx
from numpy.typing import NDArray
from onnxruntime import quantization

Example = Mapping[str, NDArray[Any]]


class _Examples(quantization.CalibrationDataReader):  # type: ignore[misc]
    def __init__(self, examples: Sequence[Example]) -> None:
        self._left = iter(examples)

    def get_next(self) -> Example | None:
        return next(self._left, None)


def quantised(model: onnx.ModelProto, typical: Sequence[Example]) -> onnx.ModelProto:
    """The ranges are fixed from `typical` inputs, so no note's features depend on how loud another's are."""
    nodes = model.graph.node
    # What comes before the first convolution works on times and indexes, which must stay exact.
    first = next(place for place, node in enumerate(nodes) if node.op_type == "Conv")
    body = [node.name for node in nodes[first:] if node.op_type in ("Conv", "Add", "Relu")]
    logging.disable(logging.WARNING)  # it advises an optimisation that the exporter has already done
    try:
        with TemporaryDirectory() as folder:
            onnx.save(model, exact := Path(folder) / "exact.onnx")
            quantization.quantize_static(
                exact,
                small := Path(folder) / "small.onnx",
                _Examples(typical),
                quant_format=quantization.QuantFormat.QOperator,
                nodes_to_quantize=body,
                per_channel=True,
                activation_type=quantization.QuantType.QUInt8,
                # Seven bits: with eight, sums saturate on some processors and not on others.
                reduce_range=True,
            )
            return onnx.load(small)
    finally:
        logging.disable(logging.NOTSET)
