"""POST /v1/cleanups: the notes that the other routes hear."""

from collections.abc import Iterable, Iterator
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from mimeparse import MimeTypeParseException, best_match
from pydantic import BaseModel, Field
from pydantic_core import to_json

from pianoprint.attribution.answer import Input
from pianoprint.performance.cleanup import Changes
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording
from pianoprint.performance.writing import write_midi
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.queries import Span
from pianoprint_services.api.uploads import MIDI_BODY, UPLOAD_PROBLEMS

MIDI = "audio/midi"
NOTES_AT_ONCE = 10_000  # a million notes as Python objects would take 150 MB

Note = tuple[float, float, int, int]

router = APIRouter(tags=["recordings"])


class Cleanup(BaseModel):
    notes: Iterable[Note] = Field(description="Onset (s), offset (s), pitch and velocity, in order of onset.")
    changes: Changes
    input: Input
    warnings: list[str] = Field(description="What was odd about the file.")


@router.post(
    "/v1/cleanups",
    response_model=Cleanup,
    responses={
        200: {"content": {MIDI: {"schema": {"type": "string", "format": "binary"}}}},
        **UPLOAD_PROBLEMS,
    },
    openapi_extra=MIDI_BODY,
)
async def clean_up(request: Request, options: Annotated[Span, Query()]) -> Response:
    """The piano notes after cleanup, and what each rule changed. `Accept: audio/midi` gives a MIDI file."""
    backend = backend_of(request)
    if _prefers_midi(request.headers.get("accept", "*/*")):
        response = await backend.answer(
            request, options, lambda r: write_midi(r.performance), media_type=MIDI
        )
    else:
        response = await backend.answer(request, options, _as_json)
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


def _as_json(recording: Recording) -> bytes:
    performance = recording.performance
    heard = Input(sha256=recording.sha256, notes=len(performance), seconds=round(performance.seconds, 3))
    return to_json(
        Cleanup.model_construct(
            notes=_notes(performance),
            changes=recording.changes,
            input=heard,
            warnings=list(recording.warnings),
        )
    )


def _notes(performance: Performance) -> Iterator[Note]:
    for first in range(0, len(performance), NOTES_AT_ONCE):
        part = performance[first : first + NOTES_AT_ONCE]
        columns = (part.onset.round(6), part.offset.round(6), part.pitch, part.velocity)
        yield from zip(*(column.tolist() for column in columns), strict=True)
