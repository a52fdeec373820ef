"""All that a chart model says of a chart."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from itertools import islice
from typing import Any

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.attribution.answer import ModelVersion
from pianoprint.cancellation import stop_if_cancelled
from pianoprint.charts.answer import Analysis
from pianoprint.charts.atlas import Atlas, atlas_of
from pianoprint.charts.chart import Chart
from pianoprint.charts.contrafacts import SAME_CHANGES, SAME_TUNE, resemblance
from pianoprint.charts.form import form_of
from pianoprint.charts.model import ChartModel, Predictions
from pianoprint.charts.neighbours import compare
from pianoprint.charts.titles import title_key
from pianoprint.models.folder import running

BATCH = 32  # charts held at once, however long the playlist
NEAREST = 5
MISSPELT = 0.9  # titles this alike, over the same changes, name one tune
MOST_CONTRAFACTS = 50  # a large collection has hundreds of blues


def analyse(charts: Iterable[Chart], model: ChartModel) -> Iterator[Analysis]:
    """One analysis for each chart, in order."""
    atlas, waiting = atlas_of(model), iter(charts)
    while batch := list(islice(waiting, BATCH)):
        predictions = model.predict(batch)
        with running():
            likeness, places = compare(atlas, predictions)
        for row, chart in enumerate(batch):
            stop_if_cancelled()
            yield Analysis(
                title=chart.title,
                bars=len(chart.bars),
                **_labels(chart, predictions, row, model),
                **_relatives(chart, likeness[row], atlas),
                places=dict(zip(atlas.maps, places[row].astype(float).round(4).tolist(), strict=True)),
                model=ModelVersion(name=model.name, version=model.version),
                warnings=list(chart.warnings),
            )


def _labels(chart: Chart, predictions: Predictions, row: int, model: ChartModel) -> dict[str, Any]:
    said: dict[str, Any] = dict.fromkeys(
        ("tonality", "form", "form_from", "genre", "harmonic_style", "composers")
    )
    chances = {}
    for head, probabilities in predictions.probabilities.items():
        names, shares = model.classes[head], probabilities[row].astype(float).round(6)
        if head == "composer":
            order = np.argsort(-shares, kind="stable").tolist()
            said["composers"] = [{"name": names[at], "probability": shares[at]} for at in order]
        elif head == "form" and (marked := form_of(chart)):
            said |= {"form": marked, "form_from": "sections"}
        else:
            said[head], chances[head] = names[shares.argmax()], shares.max()
    if "form" in chances:
        said["form_from"] = "model"
    year = None if predictions.year is None else round(float(predictions.year[row]), 1)
    return said | {"year": year, "probabilities": chances}


def _relatives(chart: Chart, likeness: Floats, atlas: Atlas) -> dict[str, Any]:
    changes = resemblance(chart, atlas.prints)
    title = title_key(chart.title)
    namesakes = atlas.title_keys == title
    for at in np.flatnonzero(changes >= SAME_CHANGES):
        namesakes[at] |= bool(get_close_matches(title, [str(atlas.title_keys[at])], cutoff=MISSPELT))
    itself = namesakes & (changes >= SAME_TUNE)

    def best(scores: Floats, among: Any, most: int) -> list[Any]:
        found = np.flatnonzero(among)
        found = found[np.argsort(-scores[found], kind="stable")[:most]]
        return [atlas.relative(at, scores[at]) for at in found.tolist()]

    return {
        "same_tune": next(iter(best(changes, itself, 1)), None),
        "contrafacts": best(changes, ~namesakes & (changes >= SAME_CHANGES), MOST_CONTRAFACTS),
        # A model with only the head for the key has nothing to compare by but the changes.
        "nearest": best(changes if atlas.heads == ["tonality"] else likeness, ~itself, NEAREST),
    }
