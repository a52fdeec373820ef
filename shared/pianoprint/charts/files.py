"""The charts in the paths that a user names: files, folders and zips."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

from pianoprint.charts.chart import Chart
from pianoprint.charts.readers import CHART_SUFFIXES, is_chart_file, read_charts
from pianoprint.errors import InputError, LimitError
from pianoprint.io.files import Source, as_input_error, files_under, members_of
from pianoprint.io.zips import open_zip, read_member
from pianoprint.limits import Limits


def charts_at(path: Path, *, limits: Limits) -> Iterator[tuple[str, Chart | InputError]]:
    """Each chart, or why it cannot be had, with the name of its file."""
    empty = True
    for source, data in files_at(path, is_chart_file, limits=limits):
        empty = False
        for chart in charts_in(data, source=Path(source.name).name, limits=limits):
            yield source.name, chart
    if empty:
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


def files_at(
    path: Path, wanted: Callable[[str], bool], *, limits: Limits
) -> Iterator[tuple[Source, bytes | InputError]]:
    """The wanted files of a folder or a zip. A file that is named outright is taken whatever its suffix."""
    try:
        if path.is_dir():
            for source in files_under(path, wanted):
                yield source, source.error or _read_file(source.path, limits)
        elif path.suffix.lower() == ".zip":
            with open_zip(path, limits=limits) as archive:
                for member in members_of(archive, wanted):
                    try:
                        _check_size(member.file_size, limits)
                        yield Source(path, member), read_member(archive, member)
                    except InputError as error:
                        yield Source(path, member), error
        else:
            yield Source(path), _read_file(path, limits)
    except (InputError, OSError) as error:
        yield Source(path), as_input_error(error)


def _read_file(path: Path, limits: Limits) -> bytes | InputError:
    try:
        with path.open("rb") as file:
            _check_size(size := os.fstat(file.fileno()).st_size, limits)
            data = file.read(size or limits.max_chart_bytes + 1)  # a pipe has no size
        _check_size(len(data), limits)
        return data
    except (InputError, OSError) as error:
        return as_input_error(error)


def _check_size(size: int, limits: Limits) -> None:
    if size > limits.max_chart_bytes:
        raise LimitError(
            f"this file is larger than the limit of {limits.max_chart_bytes:,} bytes. "
            "Split it, or raise PIANOPRINT_MAX_CHART_BYTES.",
            "too-large",
        )
