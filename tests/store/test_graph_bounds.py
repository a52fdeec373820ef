"""Graphs that behave on short input, such as the trial's, and not on long."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx.parser
import pytest

from pianoprint.attribution.attribute import attribute_recording
from pianoprint.errors import InputError
from pianoprint.models.folder import ModelFolder, write_model
from pianoprint.models.graphs import Graph
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.store.registry import SHIPPED, Registry
from pianoprint_services.runtime.executors import run_cancellable

BASE = ModelFolder.open(SHIPPED / "resnet")
# Each is one operator, which ONNX Runtime cannot be asked to leave. `n` is 1, or 2,000 on long input.
COSTS = {
    "memory": "big = Mul(n, n) wide = Concat<axis = 0>(big, n) made = Expand(one, wide)",
    "seconds": """
        side = Concat<axis = 0>(unit, unit, n, n)  square = Expand(one, side)
        pads = Concat<axis = 0>(nought, nought, n, n, nought, nought, nought, nought)
        padded = Pad(square, pads)  made = Conv(padded, square)""",
}
linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux bounds a process's memory")


def graph(cost, *, past):
    """Scores every performer 0, at a great cost for more than `past` notes."""
    text = f"""<ir_version: 9, opset_import: ["": 18]>
    costly (float[1, N, 4] notes) => (float[1, 20] scores)
    <int64[1] past = {{{past}}}, int64[1] many = {{2000}}, int64[1] unit = {{1}}, int64[1] nought = {{0}},
     int64[2] row = {{1, 20}}, float one = {{1}}> {{
        count = Shape<start = 1, end = 2>(notes)  long = Greater(count, past)  n = Where(long, many, unit)
        {COSTS[cost]}
        most = ReduceMax<keepdims = 0>(made)  none = Sub(most, most)  scores = Expand(none, row)
    }}"""
    return onnx.parser.parse_model(text).SerializeToString()


def model(path, network):
    files = {name: BASE.read(name) for name in BASE.manifest.checksums} | {"network.onnx": network}
    return write_model(path, BASE.manifest, files).path


def playing(notes):
    rows = [(20 * i / notes, 20 * i / notes + 0.1, 30 + i * 7 % 60, 64) for i in range(notes)]
    return read_recording(write_midi(Performance.from_rows(rows)))


@pytest.mark.parametrize("cost", [pytest.param("memory", marks=linux), "seconds"])
def test_a_costly_graph_is_stopped_at_import_or_when_it_answers(tmp_path, monkeypatch, cost):
    monkeypatch.setenv("PIANOPRINT_MAX_GRAPH_SECONDS", "0.5")
    registry = Registry(tmp_path / "home")
    with pytest.raises(InputError, match=f"{cost} for one step"):
        registry.publish("plain", model(tmp_path / "plain", graph(cost, past=0)))
    assert "plain" not in registry.names()

    registry.publish("sly", model(tmp_path / "sly", graph(cost, past=500)))
    with pytest.raises(InputError, match=f"{cost} for one step") as refusal:
        attribute_recording(playing(600), registry.load("sly"))
    assert refusal.value.cause == "costly-model"
    assert attribute_recording(playing(300), registry.load("sly")).ranking[0].probability == pytest.approx(
        1 / 20
    )


def test_a_graph_stops_with_its_request(monkeypatch):
    monkeypatch.setenv("PIANOPRINT_MAX_GRAPH_SECONDS", "3600")
    slow = Graph(graph("seconds", past=5))

    async def give_up():
        with ThreadPoolExecutor(1) as thread, pytest.raises(TimeoutError):
            async with asyncio.timeout(0.5):
                await run_cancellable(lambda: slow(notes=np.ones((1, 6, 4), np.float32)), thread)

    asyncio.run(give_up())
    assert slow(notes=np.ones((1, 5, 4), np.float32)).tolist() == [[0] * 20]


def test_a_graph_gives_the_same_answer_in_either_process():
    shipped = BASE.read("network.onnx")
    renamed = onnx.load_model_from_string(shipped)
    renamed.producer_name = "someone else"
    notes = playing(200).performance.rows().astype(np.float32)[None]
    np.testing.assert_allclose(
        Graph(renamed.SerializeToString())(notes=notes), Graph(shipped)(notes=notes), atol=1e-5
    )
