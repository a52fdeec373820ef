"""/v1/continuo: a take over its bass line, and who played it."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pianoprint.continuo.answer import Alignment, PlayerAttribution
from pianoprint.continuo.griffs import LONGEST_WINDOW, WINDOW
from pianoprint.models.family import check_model_family
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.uploads import UPLOAD_PROBLEMS, form_body
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options
from pianoprint_services.stages.continuo import OnTake
from pianoprint_services.stages.features import AlignTake
from pianoprint_services.stages.models import AttributeTake

router = APIRouter(tags=["continuo"], responses=UPLOAD_PROBLEMS)

BODY = form_body(
    OnTake.parts, "A score as MusicXML or MIDI, and a performance as MIDI, a .match file or short audio."
)


class AlignmentOptions(Options):
    window: float = Field(
        default=WINDOW, ge=0, le=LONGEST_WINDOW, description="Seconds within which notes are one chord."
    )


class PlayerOptions(Options):
    model: str = Field(description='One at /v1/models of the family "continuo".')


@router.post("/v1/continuo/alignments", response_model=Alignment, openapi_extra=BODY)
async def align_take(request: Request, options: Annotated[AlignmentOptions, Query()]) -> Response:
    """Each bass note's onset and griff, and the bass note that each played note belongs to."""
    return await backend_of(request).answer(request, options, AlignTake(window=options.window))


@router.post(
    "/v1/continuo/attributions",
    response_model=PlayerAttribution,
    responses=documented(404),
    openapi_extra=BODY,
)
async def attribute_take(request: Request, options: Annotated[PlayerOptions, Query()]) -> Response:
    """Which of a model's players made the take, and how sure that is."""
    backend = backend_of(request)
    model = await asyncio.to_thread(backend.versions.current, options.model)
    check_model_family(model.name, model.folder.manifest.family, "continuo")
    return await backend.answer(request, options, AttributeTake(model=options.model), model=model)
