"""Where new charts stand among a model's own, by their descriptors."""

from collections.abc import Sequence

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.charts.atlas import BLEND, Atlas
from pianoprint.charts.model import Predictions
from pianoprint.charts.tonality import KEYS

ANCHORS = 8  # the standards that place a chart
REACH = 0.1  # of a map's radius: anchors further apart than this lie in different clusters

# Each key on the circle of fifths, a minor one with its relative major, and raised by its mode.
_FIFTHS = np.array([(key.tonic + 3 * key.minor) * 7 * np.pi / 6 for key in KEYS])
_KEY_POINTS = 2 * np.column_stack([np.cos(_FIFTHS), np.sin(_FIFTHS), [key.minor / 2 for key in KEYS]])


def described(predictions: Predictions, heads: Sequence[str]) -> Floats:
    """Shape (heads, charts, width). The network hears no key, so the predicted one is added in."""
    values = np.array([predictions.descriptors[head] for head in heads], np.float32)
    if "tonality" in heads:
        at = heads.index("tonality")
        values[at] /= np.linalg.norm(values[at], axis=1, keepdims=True) + 1e-9
        values[at, :, :3] += (predictions.probabilities["tonality"][..., None] * _KEY_POINTS).sum(axis=1)
    return values


def compare(atlas: Atlas, predictions: Predictions) -> tuple[Floats, Floats]:
    """Each chart's likeness to each standard, (charts, standards), and its places, (charts, maps, 2)."""
    asked = (described(predictions, atlas.heads) - atlas.centres) / atlas.spreads
    # Chart by chart, so that rounding does not depend on what else is in the file.
    products = (atlas.descriptors[:, None] @ asked[..., None])[..., 0]
    squares = np.square(asked).sum(axis=2)
    gaps = np.maximum(squares[:, :, None] + atlas.squares[:, None] - 2 * products, 0)
    members = np.array(
        [[head in name.split(BLEND) for head in atlas.heads] for name in atlas.maps], np.float32
    )
    places = [_placed(members @ each, atlas.places) for each in gaps.swapaxes(0, 1)]
    # The key is left out, so that a chart has the same neighbours in every key.
    keyless = [head != "tonality" for head in atlas.heads]
    lengths = np.sqrt(squares[keyless].sum(axis=0)[:, None] * atlas.squares[keyless].sum(axis=0))
    return products[keyless].sum(axis=0) / np.maximum(lengths, 1e-9), np.array(places)


def _placed(gaps: Floats, points: Floats) -> Floats:
    """On each map, among the nearest standards, whose plain mean could fall between two clusters."""
    count = min(ANCHORS, points.shape[1])
    nearest = np.argpartition(gaps, count - 1, axis=1)[:, :count]
    weights = (np.take_along_axis(gaps, nearest, axis=1) + 1e-4) ** -2
    anchors = np.take_along_axis(points, nearest[..., None], axis=1)
    apart = np.square(anchors[:, :, None] - anchors[:, None]).sum(axis=3)
    company = np.exp(-apart / REACH**2) * weights[:, None]
    weights = company[np.arange(len(gaps)), company.sum(axis=2).argmax(axis=1)]
    places: Floats = (anchors * weights[..., None]).sum(axis=1) / weights.sum(axis=1, keepdims=True)
    return places
