"""Where one core's time goes in an attribution, and how near the networks come to its arithmetic limit."""

import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper
from threadpoolctl import threadpool_limits

import pianoprint  # noqa: F401  (turns off the telemetry of ONNX Runtime)
from benchmarks.recordings import sample
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.attribution.hearing import Hearing, passages
from pianoprint.models.graphs import Graph
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.scorers.notes import NotesScorer
from pianoprint.scorers.signatures import tower_files
from pianoprint.store.registry import Registry

SIDE = 1024  # of the matrices that find the limit


def seconds(work: Callable[[Any], object], inputs: Sequence[Any]) -> float:
    """For one input, in the best of seven rounds."""

    def round_() -> float:
        began = time.perf_counter()
        for each in inputs:
            work(each)
        return (time.perf_counter() - began) / len(inputs)

    return min(round_() for _ in range(7))


def products_a_note(tower: bytes) -> float:
    graph = onnx.load_from_string(tower).graph
    sizes = {tensor.name: int(np.prod(tensor.dims)) for tensor in graph.initializer}
    products, stride = 0.0, 1
    for node in graph.node:
        if node.op_type == "QLinearConv":
            stride *= next(field.ints[-1] for field in node.attribute if field.name == "strides")
            products += sizes[node.input[3]] / stride
    return products


def most_products_a_second() -> float:
    """Of 8-bit integers, in one large matrix product."""
    weights = numpy_helper.from_array(np.ones((SIDE, SIDE), np.int8), "w")
    x = helper.make_tensor_value_info("x", TensorProto.UINT8, [SIDE, SIDE])
    y = helper.make_tensor_value_info("y", TensorProto.INT32, [SIDE, SIDE])
    graph = helper.make_graph(
        [helper.make_node("MatMulInteger", ["x", "w"], ["y"])], "g", [x], [y], [weights]
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 18)], ir_version=9)
    product = Graph(model.SerializeToString())
    return SIDE**3 / seconds(lambda rows: product(x=rows), [np.ones((SIDE, SIDE), np.uint8)] * 5)


def main() -> None:
    threadpool_limits(1, "blas")
    with TemporaryDirectory() as home:
        model = Registry(Path(home), threads=1).load("default")
    scorer = model.scorer
    assert isinstance(scorer, NotesScorer)
    files = [path.read_bytes() for path in sample(20)]
    recordings = list(map(read_recording, files))
    notes = [recording.struck for recording in recordings]

    def listen(heard: Performance) -> object:
        return scorer.signatures.encoder.start(heard, passages(heard)[0])()

    towers = seconds(listen, notes)
    counting = seconds(lambda heard: scorer.vocabulary.count(heard, passages(heard)[0]), notes)
    scoring = seconds(partial(Hearing.scored, scorer=scorer), notes)
    whole = seconds(lambda recording: attribute_recording(recording, model).model_dump_json(), recordings)
    steps = {
        "Reading and cleaning the file": seconds(read_recording, files),
        "The networks": towers,
        "Counting habits": counting,
        "Weighing them, and mixing the opinions": scoring - towers - counting,
        "The verdict, the segments and JSON": whole - scoring,
    }
    print("| step | ms on one core |\n|---|---|")
    for step, taken in steps.items():
        print(f"| {step} | {1000 * taken:.1f} |")
    each = {
        name: products_a_note(model.folder.read(file)) for name, file in tower_files(model.folder).items()
    }
    products = np.mean([len(n) * (each["coarse"] + each["fine"] * (not on_grid(n))) for n in notes])
    limit = most_products_a_second()
    print(
        f"\n{np.mean(list(map(len, notes))):,.0f} notes and {products / 1e6:.0f} million products a "
        "recording."
    )
    print(f"The networks do {products / towers / 1e9:.0f} billion a second; the limit is {limit / 1e9:.0f}.")


if __name__ == "__main__":
    main()
