"""POST /v1/explanations: why?"""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pianoprint.explanation.answer import Explanation
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.routes.attributions import AttributionOptions
from pianoprint_services.api.uploads import PERFORMANCE_BODY, UPLOAD_PROBLEMS
from pianoprint_services.runtime.problems import documented
from pianoprint_services.stages.models import Explain

router = APIRouter(tags=["recordings"])


class ExplanationOptions(AttributionOptions):
    performer: str | None = Field(default=None, description="Whom to explain. By default the first ranked.")


@router.post(
    "/v1/explanations",
    response_model=Explanation,
    responses=UPLOAD_PROBLEMS | documented(404),
    openapi_extra=PERFORMANCE_BODY,
)
async def explain(request: Request, options: Annotated[ExplanationOptions, Query()]) -> Response:
    """The attribution, and what in the recording speaks for and against one performer."""
    backend = backend_of(request)
    work = Explain(
        model=options.model, candidates=options.candidate, top=options.top, performer=options.performer
    )
    return await backend.answer(request, options, work, model=await backend.model(options.model))
