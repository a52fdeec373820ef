"""POST /v1/training-jobs and GET /v1/recipes: train or enrol a model through the queue."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel

from pianoprint.archive.jobs.job import Job
from pianoprint_services.api.bodies import json_body
from pianoprint_services.api.submitting import submit_json
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options
from pianoprint_workers.tasks.training import RecipeSummary, TrainingRequest, recipe_summaries, submit

router = APIRouter(tags=["jobs"], responses=documented(422))


class Recipes(BaseModel):
    recipes: list[RecipeSummary]


@router.post(
    "/v1/training-jobs",
    status_code=202,
    responses=documented(400, 404, 408, 413, 503, 507),
    openapi_extra=json_body(TrainingRequest),
)
async def submit_training(request: Request, response: Response, _: Annotated[Options, Query()]) -> Job:
    """Queue the training of a model on a stored corpus. To add performers to a model, use recipe `enrol`."""
    return await submit_json(request, response, TrainingRequest, submit)


@router.get("/v1/recipes")
def list_recipes(_: Annotated[Options, Query()]) -> Recipes:
    """The ways to train a model, each with the JSON Schema of its options."""
    return Recipes(recipes=recipe_summaries())
