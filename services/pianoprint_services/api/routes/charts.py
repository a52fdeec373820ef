"""/v1/charts: what a chord chart is like, and the maps of the charts that a model learned from."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from pianoprint.charts.answer import Analysis, Maps
from pianoprint.models.family import check_model_family
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.uploads import UPLOAD_PROBLEMS, file_body
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options
from pianoprint_services.stages.charts import DEFAULT_CHART_MODEL, AnalyseCharts, MapCharts, Unread

router = APIRouter(tags=["charts"], responses=documented(404, 422, 503))


class ChartOptions(Options):
    model: str = Field(default=DEFAULT_CHART_MODEL, description='One at /v1/models of the family "charts".')


class Analyses(BaseModel):
    charts: list[Analysis | Unread] = Field(description="One for each chart, in the file's order.")


@router.post(
    "/v1/charts/analyses",
    response_model=Analyses,
    responses=UPLOAD_PROBLEMS,
    openapi_extra=file_body("A chord chart or a playlist"),
)
async def analyse_charts(request: Request, options: Annotated[ChartOptions, Query()]) -> Response:
    """Each chart's likely year, key, form and composers, its nearest standards, and any contrafacts."""
    backend = backend_of(request)
    model = await asyncio.to_thread(backend.versions.current, options.model)
    check_model_family(model.name, model.folder.manifest.family, "charts")
    return await backend.answer(request, options, AnalyseCharts(model=options.model), model=model)


@router.get("/v1/charts/maps", response_model=Maps)
async def map_charts(request: Request, options: Annotated[ChartOptions, Query()]) -> Response:
    """The titles, labels and places of the model's charts, on a map for each criterion."""
    return await backend_of(request).look_up(request, MapCharts(model=options.model))
