"""Maps of a model's charts: t-SNE of each head's descriptors, and of each pair's, all facing one way."""

from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
from sklearn.manifold import TSNE

from pianoprint.arrays import Floats
from pianoprint.charts.atlas import BLEND, Atlas
from pianoprint.charts.chart import Chart
from pianoprint.charts.contrafacts import fingerprint
from pianoprint.charts.form import form_of
from pianoprint.charts.model import HEADS, Predictions
from pianoprint.charts.neighbours import described

PERPLEXITY = 30
STEPS = 500
BLEND_STEPS = 260  # a blend starts between two finished maps, so it has less far to go


def make_atlas(
    charts: Sequence[Chart],
    predictions: Predictions,
    *,
    seed: int,
    labels: Sequence[Mapping[str, str | int | None]] | None = None,
) -> dict[str, bytes]:
    """Files for the model's folder. `labels` are each chart's by head, over those that it states itself."""
    heads = [head for head in HEADS if head in predictions.descriptors]
    stated = [
        _stated(chart, given) for chart, given in zip(charts, labels or [{}] * len(charts), strict=True)
    ]
    descriptors = described(predictions, heads)
    centres = descriptors.mean(axis=1, keepdims=True)
    spreads = np.sqrt(descriptors.var(axis=1, keepdims=True).sum(axis=2, keepdims=True)) + 1e-6
    descriptors = (descriptors - centres) / spreads
    guesses = [
        predictions.year.round()
        if head == "year" and predictions.year is not None
        else predictions.probabilities[head].argmax(axis=1)
        for head in heads
    ]
    years = np.array([each.get("year", np.nan) for each in stated], float)
    if predictions.year is not None:
        years = np.where(np.isnan(years), predictions.year, years)
    maps = draw_maps(dict(zip(heads, descriptors, strict=True)), years, seed=seed)
    return Atlas(
        titles=[chart.title for chart in charts],
        labels=stated,
        heads=heads,
        maps=list(maps),
        guesses=np.array(guesses, np.int32),
        descriptors=descriptors,
        centres=centres,
        spreads=spreads,
        places=np.array(list(maps.values()), np.float32),
        prints=np.array([fingerprint(chart) for chart in charts]),
    ).files()


def draw_maps(descriptors: Mapping[str, Floats], years: Floats, *, seed: int) -> dict[str, Floats]:
    """Each map is (charts, 2), centred and within the unit circle. An unknown year is NaN."""
    maps = {head: _embedded(values, seed) for head, values in descriptors.items()}
    reference = _older_left(maps.get("year", next(iter(maps.values()))), years)
    maps = {head: rotated_onto(points, reference) for head, points in maps.items()}
    for one, other in combinations(descriptors, 2):
        joined = np.hstack([descriptors[one], descriptors[other]])
        blend = _embedded(joined, seed, start=(maps[one] + maps[other]) / 2)
        maps[one + BLEND + other] = rotated_onto(blend, reference)
    return {name: points / (np.linalg.norm(points, axis=1).max() or 1) for name, points in maps.items()}


def rotated_onto(points: Floats, reference: Floats) -> Floats:
    """Kabsch's rotation of centred points, which never mirrors them. In a plane it is one angle."""
    (xx, xy), (yx, yy) = points.T @ reference
    return _turned(points, np.arctan2(xy - yx, xx + yy))


def _older_left(points: Floats, years: Floats) -> Floats:
    known = ~np.isnan(years)
    if not known.any():
        return points
    x, y = (years[known] - years[known].mean()) @ points[known]
    return _turned(points, -np.arctan2(y, x))


def _turned(points: Floats, angle: float) -> Floats:
    turned: Floats = points @ np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    return turned


def _embedded(descriptors: Floats, seed: int, start: Floats | None = None) -> Floats:
    count = len(descriptors)
    if count < 2 or not np.ptp(descriptors, axis=0).any():
        return np.zeros((count, 2))
    points: Floats = TSNE(
        perplexity=min(PERPLEXITY, max((count - 1) / 3, 1)),
        init="pca" if start is None else start,
        early_exaggeration=12 if start is None else 1,
        # scikit-learn's own rate is at least 50, which flings a dozen points apart.
        learning_rate=count / 12,
        max_iter=STEPS if start is None else BLEND_STEPS,
        angle=0.8,
        random_state=seed % 2**32,
    ).fit_transform(descriptors)
    centred: Floats = points - points.mean(axis=0)
    return centred


def _stated(chart: Chart, given: Mapping[str, str | int | None]) -> dict[str, str | int]:
    own = {
        "composer": chart.composer,
        "year": chart.year,
        "form": form_of(chart),
        "tonality": chart.key and str(chart.key),
        "harmonic_style": chart.harmonic_style,
    }
    found = {head: label for head in HEADS if (label := given.get(head) or own.get(head))}
    return {head: int(float(label)) if head == "year" else label for head, label in found.items()}
