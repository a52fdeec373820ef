"""/v1/models/{name}/performers: what a model knows of each pianist.

A performer's name goes in the query, since it may hold a slash.
"""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

from pianoprint.explanation.profile import Examples, PerformerMap, Profile
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.problems import documented
from pianoprint_services.api.queries import Options

router = APIRouter(tags=["performers"], responses=documented(404, 422))


class Who(Options):
    performer: str = Field(description="One of the model's performers, in any spelling.")


class WhichShape(Who):
    key: int = Field(description="Of a pattern or voicing, as a profile or an explanation gives it.")


@router.get("/v1/models/{name}/performers")
def map_performers(request: Request, name: str, _: Annotated[Options, Query()]) -> PerformerMap:
    """Every performer, with the music behind them, a place on a map, and their nearest neighbours."""
    return backend_of(request).attribution.performers(name)


@router.get("/v1/models/{name}/performers/profile")
def show_performer(request: Request, name: str, options: Annotated[Who, Query()]) -> Profile:
    """The patterns and voicings that one performer favours and avoids, and how distinctive each domain is."""
    return backend_of(request).attribution.profile(name, options.performer)


@router.get("/v1/models/{name}/performers/examples", response_model=Examples, responses=documented(503))
async def find_examples(request: Request, name: str, options: Annotated[WhichShape, Query()]) -> Response:
    """A pattern or voicing in context, from a stored corpus that has the performer."""
    backend = backend_of(request)
    return await backend.search(
        lambda: backend.attribution.examples(name, options.performer, options.key).model_dump_json().encode()
    )
