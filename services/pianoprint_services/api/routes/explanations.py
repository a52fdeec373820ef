"""POST /v1/explanations: why?"""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pianoprint.explanation.answer import Explanation
from pianoprint.performance.recording import Recording
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.problems import documented
from pianoprint_services.api.routes.attributions import AttributionOptions
from pianoprint_services.api.uploads import MIDI_BODY, UPLOAD_PROBLEMS

router = APIRouter(tags=["recordings"])


class ExplanationOptions(AttributionOptions):
    performer: str | None = Field(default=None, description="Whom to explain. By default the first ranked.")


@router.post(
    "/v1/explanations",
    response_model=Explanation,
    responses=UPLOAD_PROBLEMS | documented(404),
    openapi_extra=MIDI_BODY,
)
async def explain(request: Request, options: Annotated[ExplanationOptions, Query()]) -> Response:
    """The attribution, and what in the recording speaks for and against one performer."""
    backend = backend_of(request)
    model = await asyncio.to_thread(backend.attribution.registry.load, options.model)

    def work(recording: Recording) -> bytes:
        answer = backend.attribution.explain(
            recording, model, performer=options.performer, candidates=options.candidate, top=options.top
        )
        return answer.model_dump_json().encode()

    return await backend.answer(request, options, work, depends_on=(model.name, model.version))
