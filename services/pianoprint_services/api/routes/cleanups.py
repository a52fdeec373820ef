"""POST /v1/cleanups: the notes that the other routes hear."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from mimeparse import MimeTypeParseException, best_match

from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.uploads import PERFORMANCE_BODY, UPLOAD_PROBLEMS
from pianoprint_services.runtime.queries import Span
from pianoprint_services.stages.cleanup import AsJson, AsMidi, Cleanup

MIDI = "audio/midi"
MIDI_ANSWER = {"content": {MIDI: {"schema": {"type": "string", "format": "binary"}}}}

router = APIRouter(tags=["recordings"])


@router.post(
    "/v1/cleanups",
    response_model=Cleanup,
    responses={200: MIDI_ANSWER, **UPLOAD_PROBLEMS},
    openapi_extra=PERFORMANCE_BODY,
)
async def clean_up(request: Request, options: Annotated[Span, Query()]) -> Response:
    """The piano notes after cleanup, and what each rule changed. `Accept: audio/midi` gives a MIDI file."""
    backend = backend_of(request)
    if _prefers_midi(request.headers.get("accept", "*/*")):
        response = await backend.answer(request, options, AsMidi(), media_type=MIDI)
    else:
        response = await backend.answer(request, options, AsJson())
    response.headers["Vary"] = "Accept"
    return response


def _prefers_midi(accept: str) -> bool:
    """
    >>> [_prefers_midi(a) for a in ("audio/midi, */*", "*/*", "audio/midi;q=0.5, application/json", "midi")]
    [True, False, False, False]
    """
    try:
        # A tie goes to the last.
        return bool(best_match([MIDI, "application/json"], accept.lower()) == MIDI)
    except MimeTypeParseException:
        return False
