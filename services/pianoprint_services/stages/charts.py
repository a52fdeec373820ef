"""The charts service: reads chord charts, analyses them, and gives the maps."""

from __future__ import annotations

import io
import re
from typing import TYPE_CHECKING

from pydantic import BaseModel, Field
from pydantic_core import to_json
from threadpoolctl import threadpool_limits

from pianoprint.errors import InputError
from pianoprint.store.registry import Registry
from pianoprint_services.rpc.messages import Bytes
from pianoprint_services.rpc.stage import Stage
from pianoprint_services.rpc.work import Answer, FileWork, Lookup
from pianoprint_services.runtime.metrics import STAGE_SECONDS

if TYPE_CHECKING:
    from pianoprint.charts.model import ChartModel

DEFAULT_CHART_MODEL = "charts"
_TITLE = re.compile(r'"(.*?)": ', re.DOTALL)  # as the readers begin the error of one chart among many


class Unread(BaseModel):
    """A chart that could not be read."""

    title: str | None = Field(description="Null where not even that could be read.")
    error: str
    cause: str

    @classmethod
    def of(cls, error: InputError) -> Unread:
        named = _TITLE.match(str(error))
        return cls(title=named[1] if named else None, error=str(error), cause=error.cause)


class AnalyseCharts(FileWork):
    service = "charts"
    limit = "max_chart_bytes"
    large_file = 32 * 1024  # some 70 charts of a playlist

    model: str

    def run(self, stage: ChartsStage, file: Bytes) -> Answer:
        from pianoprint.charts.readers import read_charts
        from pianoprint.library.charts import analyse_each

        model = stage.model(self.model)
        with STAGE_SECONDS.labels("charts").time():
            charts = list(read_charts(bytes(file), source="Untitled", limits=stage.settings))
            if len(charts) == 1 and isinstance(charts[0], InputError):
                raise charts[0]
            (body := io.BytesIO()).write(b'{"charts":[')  # which, unlike joining, makes no copy
            for number, result in enumerate(analyse_each((("", chart) for chart in charts), model)):
                entry = Unread.of(result.error) if result.error else result.analysis
                body.write(b"," * bool(number) + to_json(entry))
            body.write(b"]}")
        return Answer(body.getvalue(), (model.name, model.version))


class MapCharts(Lookup):
    service = "charts"

    model: str

    def run(self, stage: ChartsStage) -> Answer:
        from pianoprint.charts.atlas import maps_of

        return Answer(to_json(maps_of(stage.model(self.model))))


class ChartsStage(Stage):
    """It loads nothing until it is asked, so that a server that never sees a chart pays nothing for them."""

    works = (AnalyseCharts, MapCharts)

    def __init__(self) -> None:
        super().__init__()
        threadpool_limits(1, "blas")
        self._registry = Registry(self.settings.home)

    def model(self, name: str) -> ChartModel:
        from pianoprint.charts.model import ChartModel

        return self._registry.open(name, ChartModel)
