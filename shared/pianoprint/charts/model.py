"""A model of chord charts, ready to use: a transformer and n-gram heads, blended."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from pianoprint.arrays import Floats
from pianoprint.charts.changes import Changes
from pianoprint.charts.chart import Chart
from pianoprint.charts.linear import LinearHeads
from pianoprint.charts.tokens import tokens
from pianoprint.charts.tonality import transposed_keys
from pianoprint.models.family import Family
from pianoprint.models.folder import ModelFolder, running
from pianoprint.models.graphs import Graph

HEADS = ("composer", "year", "form", "tonality", "genre", "harmonic_style")
DESCRIPTOR = 64
LAYOUT, NETWORK, LINEAR = "heads.json", "network.onnx", "linear.npz"


class Layout(BaseModel):
    """What the heads' outputs mean."""

    format_version: Literal[1] = 1
    network_share: dict[str, float]  # for each trained head, in order: the transformer's part of the blend
    classes: dict[str, list[str]]
    year_centre: float = 0.0
    year_spread: float = 1.0

    @property
    def outputs(self) -> dict[str, int]:
        return {head: 1 if head == "year" else len(self.classes[head]) for head in self.network_share}

    def split(self, output: NDArray[Any]) -> tuple[dict[str, Floats], dict[str, Floats]]:
        """One chart's row of the network's output, as scores and descriptors by head."""
        sizes = [size for count in self.outputs.values() for size in (DESCRIPTOR, count)]
        parts = np.split(output.astype(float), np.cumsum(sizes)[:-1])
        scores = dict(zip(self.network_share, parts[1::2], strict=True))
        if "year" in scores:
            scores["year"] = self.year_centre + self.year_spread * scores["year"]
        return scores, dict(zip(self.network_share, parts[::2], strict=True))

    def blend(self, network: Mapping[str, Floats], linear: Mapping[str, Floats]) -> dict[str, Floats]:
        return {
            head: share * network[head] + (1 - share) * linear[head]
            for head, share in self.network_share.items()
        }


@dataclass(frozen=True)
class Predictions:
    year: Floats | None  # (charts,)
    probabilities: dict[str, Floats]  # (charts, classes)
    descriptors: dict[str, NDArray[np.float32]]  # (charts, 64). No head's depends on the transposition.


class ChartModel:
    """Safe to share between threads."""

    family: ClassVar[Family] = "charts"

    def __init__(self, name: str, folder: ModelFolder) -> None:
        self.name = name
        self.folder = folder
        self.version = folder.version
        self._layout = Layout.model_validate_json(folder.read(LAYOUT))
        self.heads = tuple(self._layout.network_share)
        self.classes = self._layout.classes
        self._network = Graph(folder.read(NETWORK), threads=1)
        self._linear = LinearHeads.from_arrays(folder.arrays(LINEAR))

    def predict(self, charts: Sequence[Chart]) -> Predictions:
        with running():
            return predict(charts, self._layout, self._network, self._linear)


def predict(charts: Sequence[Chart], layout: Layout, network: Graph, linear: LinearHeads) -> Predictions:
    """Chart by chart, so that no answer depends on its neighbours, even in its last digit."""
    said: dict[str, Floats] = {head: np.empty((len(charts), count)) for head, count in layout.outputs.items()}
    descriptors = {head: np.empty((len(charts), DESCRIPTOR), np.float32) for head in said}
    for row, chart in enumerate(charts):
        changes = Changes.of(chart)
        heard, described = layout.split(network(tokens=tokens(changes)[None])[0])
        for head, scores in layout.blend(heard, linear.scores(changes)).items():
            descriptors[head][row] = described[head]
            if head != "year":
                scores = np.exp(scores - scores.max())
                scores /= scores.sum()
            said[head][row] = transposed_keys(scores, changes.first_root) if head == "tonality" else scores
    years = said.pop("year", None)
    return Predictions(None if years is None else years[:, 0], said, descriptors)
