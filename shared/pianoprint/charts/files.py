"""The charts in the paths that a user names: files, folders and zips."""

from collections.abc import Iterator
from pathlib import Path

from pianoprint.charts.chart import Chart
from pianoprint.charts.readers import CHART_SUFFIXES, is_chart_file, read_charts
from pianoprint.errors import InputError
from pianoprint.io.files import read_sources, sources_at
from pianoprint.limits import Limits


def charts_at(path: Path, *, limits: Limits) -> Iterator[tuple[str, Chart | InputError]]:
    """Each chart, or why it cannot be had, with the name of its file."""
    sources = sources_at(path, is_chart_file, limits=limits)
    for source, data in read_sources(sources, limits=limits, kind="chart"):
        for chart in charts_in(data, source=Path(source.name).name, limits=limits):
            yield source.name, chart
    if not sources:
        message = f"this holds no charts. Their names must end in {', '.join(CHART_SUFFIXES)}."
        yield str(path), InputError(message, "no-charts")


def charts_in(data: bytes | InputError, *, source: str, limits: Limits) -> Iterator[Chart | InputError]:
    """Like `read_charts`, but an unreadable file is one more error among the charts."""
    if isinstance(data, InputError):
        yield data
        return
    try:
        yield from read_charts(data, source=source, limits=limits)
    except InputError as error:
        yield error
