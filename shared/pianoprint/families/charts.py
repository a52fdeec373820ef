"""Chord charts. The model is imported late, since storing a corpus needs no ONNX Runtime."""

from pathlib import Path
from typing import Any

import numpy as np

from pianoprint.charts.chart import Bar, Chart, Chord
from pianoprint.charts.corpus import holds_charts, pack_charts, read_chart_corpus, require_charts
from pianoprint.corpus.report import ImportReport
from pianoprint.families import ModelFamily, Progress
from pianoprint.limits import Limits
from pianoprint.models.folder import ModelFolder, damaged


def _report(path: Path, *, limits: Limits, progress: Progress) -> ImportReport:
    return read_chart_corpus(path, limits=limits).report()


def _load(name: str, folder: ModelFolder, *, threads: int) -> Any:
    from pianoprint.charts.model import ChartModel

    return ChartModel(name, folder)


def _try_out(model: Any) -> None:
    from pianoprint.charts.analysis import analyse
    from pianoprint.charts.atlas import maps_of

    chart = Chart("Trial", tuple(Bar(((0.0, Chord(5 * n % 12, "7", 0b10010010001)),)) for n in range(12)))
    said = model.predict([chart])
    parts: list[Any] = [said.year, *said.probabilities.values(), *said.descriptors.values()]
    if not all(part is None or np.isfinite(part).all() for part in parts):
        raise damaged("its scores are not numbers")
    list(analyse([chart], model))
    maps_of(model)


FAMILY = ModelFamily(holds_charts, pack_charts, _report, _load, _try_out, require_charts)
