"""POST /v1/attributions: who is playing? POST /v1/records: that answer as a catalogue record."""

import asyncio
from collections.abc import Mapping
from contextlib import suppress
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel, Field

from pianoprint.archive.access.caller import NOBODY
from pianoprint.attribution.answer import Attribution, Confidence
from pianoprint.catalogue.exports import FORMATS, export_one
from pianoprint.catalogue.identifiers import performer_uris, stored_uris
from pianoprint.errors import NotFoundError
from pianoprint_services.api.backend import Backend, backend_of
from pianoprint_services.api.bodies import json_body, read_json
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.keyless import is_shipped, key_needed
from pianoprint_services.api.uploads import PERFORMANCE_BODY, UPLOAD_PROBLEMS
from pianoprint_services.runtime.metrics import ATTRIBUTIONS
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options, Span
from pianoprint_services.stages.models import DEFAULT_MODEL, Attribute

router = APIRouter(tags=["recordings"])

RecordFormat = Literal["jsonl", "csv", "marcxml", "pbcore", "linked-art"]
RECORDS: dict[int | str, dict[str, Any]] = {
    200: {"content": {kind.media_type: {} for kind in FORMATS.values()}}
}


class AttributionOptions(Span):
    model: str = Field(default=DEFAULT_MODEL, description="One of the names at /v1/models.")
    candidate: list[str] = Field(default=[], description="Rank only these performers. Repeat it for each.")
    top: int = Field(default=5, ge=1, description="How many performers the ranking shows.")


class Labels(Options):
    """These are left out of the cache's key: a record is written afresh, with today's date and ids."""

    identifier: str = Field(default="", exclude=True, description="For the record: the archive's own number.")
    file: str = Field(default="", exclude=True, description="For the record: the file's name.")


class ExportOptions(Labels, AttributionOptions):
    format: Literal["json", RecordFormat] = Field(
        default="json", exclude=True, description="Answer with a catalogue record instead."
    )


class RecordOptions(Labels):
    format: RecordFormat


class _Level(BaseModel):
    confidence: Confidence


@router.post(
    "/v1/attributions",
    response_model=Attribution,
    responses=UPLOAD_PROBLEMS | documented(404) | RECORDS,
    openapi_extra=PERFORMANCE_BODY,
)
async def attribute(request: Request, options: Annotated[ExportOptions, Query()]) -> Response:
    """Rank the model's performers for one recording, and say how sure the answer is."""
    backend = backend_of(request)
    model = await backend.model(options.model)
    work = Attribute(model=options.model, candidates=options.candidate, top=options.top)
    response = await backend.answer(request, options, work, model=model)
    ATTRIBUTIONS.labels(_Level.model_validate_json(bytes(response.body)).confidence).inc()
    if options.format == "json":
        return response
    answer = await asyncio.to_thread(Attribution.model_validate_json, bytes(response.body))
    record = await asyncio.to_thread(_record, backend, answer, options.format, options)
    record.headers["X-Cache"] = response.headers["X-Cache"]
    return record


@router.post(
    "/v1/records",
    response_class=Response,
    responses=documented(400, 408, 413, 422) | RECORDS,
    openapi_extra=json_body(Attribution),
)
async def write_record(request: Request, options: Annotated[RecordOptions, Query()]) -> Response:
    """Write an earlier answer as a catalogue record. No model is asked again, and nothing is kept."""
    backend = backend_of(request)
    answer = await read_json(request, Attribution, timeout=backend.settings.upload_timeout)
    keyless = caller_of(request) == NOBODY
    if keyless and not await asyncio.to_thread(is_shipped, backend.versions, answer.model.name):
        raise key_needed("A record of a model that was not shipped")
    return await asyncio.to_thread(_record, backend, answer, options.format, options)


def _record(backend: Backend, answer: Attribution, format: str, labels: Labels) -> Response:
    home = backend.settings.home
    uris: Mapping[str, str] = stored_uris(home)
    with suppress(NotFoundError):
        model = backend.versions.current(answer.model.name)
        if model.version == answer.model.version:  # in another version the name may be a namesake's
            uris = performer_uris(model.folder, home)
    record = export_one(answer, format, file=labels.file, identifier=labels.identifier, uris=uris)
    return Response(record, media_type=FORMATS[format].media_type)
