"""POST /v1/features: what is in the playing."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pianoprint.features.report import Features
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.uploads import PERFORMANCE_BODY, UPLOAD_PROBLEMS
from pianoprint_services.runtime.queries import Span
from pianoprint_services.stages.features import Describe

router = APIRouter(tags=["recordings"])


@router.post(
    "/v1/features", response_model=Features, responses=UPLOAD_PROBLEMS, openapi_extra=PERFORMANCE_BODY
)
async def describe(request: Request, options: Annotated[Span, Query()]) -> Response:
    """The recording's melodic patterns, voicings and other features."""
    return await backend_of(request).answer(request, options, Describe())
