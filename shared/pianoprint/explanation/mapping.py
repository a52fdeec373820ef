"""Which performers are alike, and a map of them."""

from weakref import WeakKeyDictionary

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.attribution.answer import ModelVersion
from pianoprint.attribution.model import PerformerModel
from pianoprint.explanation.profile import MappedPerformer, Neighbour, PerformerMap
from pianoprint.features.occurrences import is_voicing
from pianoprint.scorers.signatures import GALLERY, unit

NEIGHBOURS = 5
STEPS = 200
_maps: WeakKeyDictionary[PerformerModel, PerformerMap] = WeakKeyDictionary()


def map_performers(model: PerformerModel) -> PerformerMap:
    """Worked out once, and kept for as long as the model is loaded."""
    if model not in _maps:
        _maps[model] = _map(model)
    return _maps[model]


def _map(model: PerformerModel) -> PerformerMap:
    heard = model.folder.has(GALLERY)
    vectors = model.folder.arrays(GALLERY)["signatures"] if heard else _habits(model)
    vectors = unit(vectors.astype(np.float32))
    similarity = (vectors @ vectors.T).astype(np.float64).clip(-1, 1)
    places = lay_out(similarity)
    np.fill_diagonal(similarity, -np.inf)
    nearest = np.argsort(-similarity, axis=1, kind="stable")[:, : min(NEIGHBOURS, len(vectors) - 1)]
    return PerformerMap(
        model=ModelVersion(name=model.name, version=model.version),
        basis="signatures" if heard else "usage",
        performers=[
            MappedPerformer(
                **dict(performer),
                x=round(float(x), 4),
                y=round(float(y), 4),
                nearest=[Neighbour(performer=model.performers[n], similarity=round(row[n], 4)) for n in near],
            )
            for performer, (x, y), row, near in zip(
                model.folder.manifest.performers, places, similarity, nearest, strict=True
            )
        ],
    )


def _habits(model: PerformerModel) -> Floats:
    usage = model.usage
    totals = np.where(is_voicing(usage.keys), usage.voicing_totals[:, None], usage.melody_totals[:, None])
    roots = np.sqrt(usage.counts / totals.clip(min=1))
    return np.asarray(roots - roots.mean(axis=0))


def lay_out(similarity: Floats) -> Floats:
    """Points (performers, 2) in the unit square, by stress majorisation from the principal components.

    Signatures are all about equally far apart, so distance here goes by how many others are nearer, and the
    near pairs count most.
    """
    count = len(similarity)
    rank = np.argsort(np.argsort(-similarity, axis=1, kind="stable"), axis=1)
    distance = np.sqrt((rank + rank.T) / 2)
    weight = (1 - np.eye(count)) / distance.clip(min=1) ** 3
    centring = np.eye(count) - 1 / count
    _, axes = np.linalg.eigh(-centring @ distance**2 @ centring)
    points = axes[:, -2:] * np.sign(axes[np.abs(axes[:, -2:]).argmax(axis=0), [-2, -1]])
    solve = np.linalg.pinv(np.diag(weight.sum(axis=1)) - weight, hermitian=True)
    for _ in range(STEPS):
        pull = weight * distance / (np.hypot(*(points.T[:, :, None] - points.T[:, None])) + 1e-9)
        points = solve @ (pull.sum(axis=1, keepdims=True) * points - pull @ points)
    middle = (points.min(axis=0) + points.max(axis=0)) / 2
    return np.asarray(0.5 + (points - middle) / (np.ptp(points, axis=0).max() + 1e-9))
