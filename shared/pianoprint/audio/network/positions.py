"""The learnt vectors that tell the network where in time and pitch it is."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Singles
from pianoprint.audio.network.graphs import Graph
from pianoprint.audio.network.weights import Weights


def positions(weights: Weights, name: str, *axes: NDArray[Any]) -> Singles:
    """The vector of each point of the grid that `axes` span."""
    prefix = f"backbone.posEmbedBuilder{name}"
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).astype(np.float32)
    phases = grid @ weights[f"{prefix}.proj.weight"].T + weights[f"{prefix}.proj.bias"]
    waves = np.cos(phases) * (2 / phases.shape[-1]) ** 0.5
    graph = Graph(exact=True)
    layer = graph.layer(graph.perceptron(graph.input("x"), weights, f"{prefix}.mlp"))
    return np.stack([layer(x=row) for row in waves])
