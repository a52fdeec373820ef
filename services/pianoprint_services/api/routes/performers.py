"""/v1/models/{name}/performers: what a model knows of each pianist. /v1/performer-ids: their URIs.

A performer's name goes in the query, since it may hold a slash.
"""

import asyncio
from contextlib import closing
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pianoprint.catalogue.identifiers import LARGEST_TABLE, PerformerIds, read_uris, store_uris, stored_uris
from pianoprint.errors import LimitError
from pianoprint.explanation.profile import Examples, PerformerMap, Profile
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.uploads import UPLOAD_PROBLEMS, Upload, file_body
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options
from pianoprint_services.stages.models import FindExamples, MapPerformers, Portray

router = APIRouter(tags=["performers"], responses=documented(404, 422))


class Who(Options):
    performer: str = Field(description="One of the model's performers, in any spelling.")


class WhichShape(Who):
    key: int = Field(description="Of a pattern or voicing, as a profile or an explanation gives it.")


@router.get("/v1/models/{name}/performers", response_model=PerformerMap, responses=documented(503))
async def map_performers(request: Request, name: str, _: Annotated[Options, Query()]) -> Response:
    """Every performer, with the music behind them, a place on a map, and their nearest neighbours."""
    return await backend_of(request).look_up(request, MapPerformers(model=name))


@router.get("/v1/models/{name}/performers/profile", response_model=Profile, responses=documented(503))
async def show_performer(request: Request, name: str, options: Annotated[Who, Query()]) -> Response:
    """The patterns and voicings that one performer favours and avoids, and how distinctive each domain is."""
    return await backend_of(request).look_up(request, Portray(model=name, performer=options.performer))


@router.get("/v1/models/{name}/performers/examples", response_model=Examples, responses=documented(503))
async def find_examples(request: Request, name: str, options: Annotated[WhichShape, Query()]) -> Response:
    """A pattern or voicing in context, from a stored corpus that has the performer."""
    work = FindExamples(model=name, performer=options.performer, key=options.key)
    return await backend_of(request).look_up(request, work)


@router.get("/v1/performer-ids")
def show_ids(request: Request, _: Annotated[Options, Query()]) -> PerformerIds:
    """The archive's own URIs for performers. In exports they go before those that a model carries."""
    return PerformerIds(performers=stored_uris(backend_of(request).settings.home))


@router.put(
    "/v1/performer-ids", responses=UPLOAD_PROBLEMS, openapi_extra=file_body("A CSV of names and URIs")
)
async def store_ids(request: Request, _: Annotated[Options, Query()]) -> PerformerIds:
    """Replace the archive's URIs. A header with no rows empties the table."""
    settings = backend_of(request).settings
    with closing(Upload(settings.home / "tmp", limit=LARGEST_TABLE, setting="")) as upload:
        try:
            await upload.receive(request, timeout=settings.upload_timeout)
        except LimitError:
            message = f"The table is over {LARGEST_TABLE:,} bytes. Keep only the names and their URIs."
            raise LimitError(message, "too-large") from None
        uris = await asyncio.to_thread(lambda: read_uris(upload.read(), source="The table"))
    await asyncio.to_thread(store_uris, settings.home, uris)
    return PerformerIds(performers=uris)
