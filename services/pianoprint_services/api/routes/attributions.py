"""POST /v1/attributions: who is playing?"""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from pianoprint.attribution.answer import Attribution, Confidence
from pianoprint.performance.recording import Recording
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.problems import documented
from pianoprint_services.api.queries import Span
from pianoprint_services.api.uploads import MIDI_BODY, UPLOAD_PROBLEMS
from pianoprint_services.bento.attribution import DEFAULT_MODEL
from pianoprint_services.metrics import ATTRIBUTIONS

router = APIRouter(tags=["recordings"])


class AttributionOptions(Span):
    model: str = Field(default=DEFAULT_MODEL, description="One of the names at /v1/models.")
    candidate: list[str] = Field(default=[], description="Rank only these performers. Repeat it for each.")
    top: int = Field(default=5, ge=1, description="How many performers the ranking shows.")


class _Level(BaseModel):
    confidence: Confidence


@router.post(
    "/v1/attributions",
    response_model=Attribution,
    responses=UPLOAD_PROBLEMS | documented(404),
    openapi_extra=MIDI_BODY,
)
async def attribute(request: Request, options: Annotated[AttributionOptions, Query()]) -> Response:
    """Rank the model's performers for one recording, and say how sure the answer is."""
    backend = backend_of(request)
    # Loaded once for both the key and the work, so a new version cannot slip in between them.
    model = await asyncio.to_thread(backend.attribution.registry.load, options.model)

    def rank(recording: Recording) -> bytes:
        answer = backend.attribution.attribute(
            recording, model, candidates=options.candidate, top=options.top
        )
        return answer.model_dump_json().encode()

    response = await backend.answer(request, options, rank, depends_on=(model.name, model.version))
    ATTRIBUTIONS.labels(_Level.model_validate_json(bytes(response.body)).confidence).inc()
    return response
