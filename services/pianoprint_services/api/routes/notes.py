"""POST /v1/notes: short audio as a MIDI file, which the other routes take in its stead."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.routes.cleanups import MIDI, MIDI_ANSWER
from pianoprint_services.api.uploads import PERFORMANCE_BODY, UPLOAD_PROBLEMS
from pianoprint_services.runtime.queries import Options

router = APIRouter(tags=["recordings"])


@router.post(
    "/v1/notes",
    response_class=Response,
    responses={200: MIDI_ANSWER, **UPLOAD_PROBLEMS},
    openapi_extra=PERFORMANCE_BODY,
)
async def write_notes(request: Request, _: Annotated[Options, Query()]) -> Response:
    """The transcription before cleanup. It gets the same answers as its audio. MIDI comes back unchanged."""
    return Response(await backend_of(request).midi(request), media_type=MIDI)
