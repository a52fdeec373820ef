"""GET /v1/models: the models that this server can use."""

from typing import Annotated

from fastapi import APIRouter, Query, Request
from pianoprint.store.manifest import ModelCard, ModelSummary
from pydantic import BaseModel

from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.problems import documented
from pianoprint_services.api.queries import Options

router = APIRouter(tags=["models"], responses=documented(422))


class Models(BaseModel):
    models: list[ModelSummary]


@router.get("/v1/models")
def list_models(request: Request, _: Annotated[Options, Query()]) -> Models:
    """Every model, at the version that its name points to."""
    return Models(models=backend_of(request).attribution.registry.summaries())


@router.get("/v1/models/{name}", responses=documented(404))
def show_model(request: Request, name: str, _: Annotated[Options, Query()]) -> ModelCard:
    """One model's card: whom it knows, what it learned from, how well it does and where it fails."""
    return backend_of(request).attribution.registry.card(name)
