"""Analyse many charts, in order, where a bad one does not stop the others."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from pianoprint.charts.analysis import analyse
from pianoprint.charts.answer import Analysis
from pianoprint.charts.chart import Chart
from pianoprint.charts.files import charts_at, charts_in
from pianoprint.charts.model import ChartModel
from pianoprint.errors import InputError
from pianoprint.limits import Limits
from pianoprint.settings import read_settings
from pianoprint.store.registry import registry_at

AT_ONCE = 128
LINKS = ("irealb://", "irealbook://")

Given = bytes | str | os.PathLike[str]


@dataclass(frozen=True)
class ChartResult:
    """It has an analysis or an error. `file` is "-" for bytes and "link" for a link."""

    file: str
    analysis: Analysis | None = None
    error: InputError | None = None


def analyse_charts(given: Given | Iterable[Given], *, model: str = "charts") -> Iterator[ChartResult]:
    """Analyse a file, folder or zip, an iReal Pro link, a file's bytes, or several of these."""
    settings = read_settings()
    opened = registry_at(settings.home).open(model, ChartModel)
    each = [given] if isinstance(given, bytes | str | os.PathLike) else given
    return analyse_each((found for one in each for found in _charts_of(one, settings)), opened)


def analyse_each(found: Iterable[tuple[str, Chart | InputError]], model: ChartModel) -> Iterator[ChartResult]:
    found = iter(found)
    while some := list(islice(found, AT_ONCE)):
        analyses = analyse([chart for _, chart in some if isinstance(chart, Chart)], model)
        for file, chart in some:
            yield (
                ChartResult(file, next(analyses))
                if isinstance(chart, Chart)
                else ChartResult(file, error=chart)
            )


def _charts_of(given: Given, limits: Limits) -> Iterator[tuple[str, Chart | InputError]]:
    if isinstance(given, bytes):
        file, data = "-", given
    elif isinstance(given, str) and given.strip().lower().startswith(LINKS):
        file, data = "link", given.strip().encode(errors="replace")
    else:
        return charts_at(Path(given), limits=limits)
    return ((file, chart) for chart in charts_in(data, source="Untitled", limits=limits))
