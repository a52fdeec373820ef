"""The library's calls. Each takes an input's size and path, and gives the work to be timed."""

from collections import deque
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

import pianoprint
from benchmarks.recordings import ROOT
from pianoprint.catalogue.exports import export
from pianoprint.catalogue.item import Item, Listed
from pianoprint.features.report import describe
from pianoprint.performance.recording import read_recording

Work = Callable[[], object]
HEADER = ("identifier", "file")


def clean_up(_: int, path: Path) -> Work:
    return lambda: read_recording(path.read_bytes())


def find_features(_: int, path: Path) -> Work:
    return lambda: describe(read_recording(path.read_bytes()))


def attribute(_: int, path: Path) -> Work:
    return lambda: pianoprint.attribute(path)


def explain(_: int, path: Path) -> Work:
    return lambda: pianoprint.explain(path)


def attribute_all(_: int, path: Path) -> Work:
    return lambda: deque(pianoprint.attribute_paths(path), 0)


def analyse_charts(_: int, path: Path) -> Work:
    return lambda: deque(pianoprint.analyse_charts(path), 0)


def align(_: int, path: Path) -> Work:
    return lambda: pianoprint.align_continuo(path.with_suffix(".musicxml"), path)


def name_player(_: int, path: Path, model: str) -> Work:
    return lambda: pianoprint.attribute_continuo(path.with_suffix(".musicxml"), path, model=model)


def export_rows(rows: int, _: Path, format: str) -> Work:
    items = _items(rows)
    return lambda: deque(export(items, format, header=HEADER, uris={}), 0)


def add_to_marc(rows: int, path: Path) -> Work:
    from pianoprint.catalogue.marc_adding import add_to_records  # late, or every row would hold pymarc

    items = _items(rows)

    def add() -> None:
        with path.open("rb") as records:
            deque(add_to_records(records, items, uris={}).content, 0)

    return add


def _items(rows: int) -> list[Item]:
    """A batch's rows without the batch: all have the example's answer, with its first performer named."""
    answer, now = pianoprint.attribute(ROOT / "examples" / "blues.mid"), datetime.now(UTC)
    answer = answer.model_copy(update={"performer": answer.ranking[0].performer})
    listed = (
        Listed(line=n + 2, cells=[f"id{n}", f"{n}.mid"], file=f"{n}.mid", identifier=f"id{n}")
        for n in range(rows)
    )
    return [
        Item(number=n, status="attributed", file=row.file, listed=row, attribution=answer, attributed=now)
        for n, row in enumerate(listed, 1)
    ]
