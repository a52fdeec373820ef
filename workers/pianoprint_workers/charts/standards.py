"""The reference charts: iRb, with each tune's genre looked up by title in the iReal Pro playlist."""

from dataclasses import dataclass
from pathlib import Path
from typing import Self

from pianoprint.charts.chart import Chart
from pianoprint.charts.files import charts_at
from pianoprint.charts.titles import title_key
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint_workers.charts.dataset import genre_of, labels_of

IRB, PLAYLIST = "charts/irb", "charts/ireal/jazz1460.txt"
FEWEST_CHARTS = 7  # for a class of the shipped model


@dataclass(frozen=True)
class Standards:
    files: list[str]
    charts: list[Chart]
    twins: list[Chart | None]  # the playlist's chart of the same title. Its chords are never trained on.

    @classmethod
    def read(cls, data: Path) -> Self:
        def readable(part: str) -> list[tuple[str, Chart]]:
            found = charts_at(data / part, limits=DEFAULT_LIMITS)
            return [(file, chart) for file, chart in found if isinstance(chart, Chart)]

        irb, playlist = readable(IRB), readable(PLAYLIST)
        titled = {title_key(chart.title): chart for _, chart in reversed(playlist)}
        return cls(
            [Path(file).name for file, _ in irb],
            [chart for _, chart in irb],
            [titled.get(title_key(chart.title)) for _, chart in irb],
        )

    @property
    def genres(self) -> list[str]:
        return [genre_of(twin.feel) if twin and twin.feel else "" for twin in self.twins]

    @property
    def labels(self) -> list[dict[str, str]]:
        return [
            labels_of(chart, {"genre": genre}) for chart, genre in zip(self.charts, self.genres, strict=True)
        ]
