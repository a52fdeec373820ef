"""Training and enrolment as a kind of job."""

from __future__ import annotations

import logging
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.jobs.job import Job, Queue, route
from pianoprint.errors import InputError
from pianoprint.families import family_named
from pianoprint.families.detection import family_at
from pianoprint.io.stored_names import check_name
from pianoprint.models.family import Family, check_corpus_family
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint.store.quota import check_room
from pianoprint_workers.recipes import DEFAULT_RECIPE, RECIPES, Recipe, find_recipe
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.tasks.kinds import Assignment

if TYPE_CHECKING:
    from pianoprint.archive.jobs.records import Records

log = logging.getLogger(__name__)


class TrainingRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    corpus: str = Field(description="The name of a stored corpus.")
    name: str = Field(description="The name that the model is published under.")
    recipe: str | None = Field(
        default=None, description=f"One of /v1/recipes. The default is {DEFAULT_RECIPE}."
    )
    options: dict[str, JsonValue] | None = Field(default=None, description="The recipe's options.")
    queue: Literal["cpu", "gpu"] | None = Field(
        default=None,
        description="The default is gpu if the recipe uses torch and a GPU worker runs, else cpu.",
    )


class RecipeSummary(BaseModel):
    name: str
    description: str
    default: bool
    needs_torch: bool
    family: Family = Field(description="Of the corpus that it takes, and of the model that it makes.")
    options: dict[str, Any] = Field(description="A JSON Schema.")


def recipe_summaries() -> list[RecipeSummary]:
    return [
        RecipeSummary(
            name=recipe.name,
            description=recipe.description,
            default=recipe.name == DEFAULT_RECIPE,
            needs_torch=recipe.needs_torch,
            family=recipe.family,
            options=recipe.options.model_json_schema(),
        )
        for recipe in RECIPES.values()
    ]


def check_torch(asked: TrainingRequest) -> None:
    """Refuse work that this installation could not do itself."""
    recipe = find_recipe(asked.recipe or DEFAULT_RECIPE)
    if recipe.needs_torch and not find_spec("torch"):
        advice = 'Install the extra "train" (make install), or leave the job to a worker with --detach.'
        raise InputError(f'Recipe "{recipe.name}" needs torch, which is not installed. {advice}', "no-torch")


def submit(
    records: Records,
    settings: Settings,
    asked: TrainingRequest,
    *,
    path: Path | None = None,
    reserve: float = 0,
) -> Job:
    """Check a request and queue it. `path` is a corpus on disk, to be read in place of a stored one."""
    from pianoprint.archive.jobs.records import new_id
    from pianoprint.store.registry import Registry

    name = check_name(asked.name, "model")
    recipe = find_recipe(asked.recipe or DEFAULT_RECIPE)
    options = recipe.check(asked.options or {}).model_dump(mode="json")
    registry = Registry(settings.home)
    if "base" in options:
        registry.folder_of(options["base"], recipe.family)
    _check_corpus(asked.corpus, path, recipe, settings)
    registry.check_replacing(name, recipe.family)
    on_gpu = recipe.needs_torch and records.has_worker(route("gpu", torch=True))
    queue: Queue = asked.queue or ("gpu" if on_gpu else "cpu")
    request = {"corpus": asked.corpus, "name": name, "recipe": recipe.name, "options": options}
    check_room(settings, 0)
    job = new_id()
    # Relative, since another machine may mount the home folder elsewhere.
    corpus = path.absolute() if path else _corpora(settings).pin(asked.corpus, job).relative_to(settings.home)
    try:
        inputs = {"corpus": str(corpus)}
        return records.add(
            job, "training", request, inputs, queue=queue, torch=recipe.needs_torch, reserve=reserve
        )
    except RecordsError:
        raise  # the job may have been stored all the same, and would need its files
    except BaseException:
        release(job, settings)
        raise


def work(assignment: Assignment) -> dict[str, Any]:
    from pianoprint.store.registry import Registry  # late, so that an idle worker holds no ONNX Runtime

    request, settings = assignment.request, assignment.settings
    folder = assignment.work / "recipe"
    # Links, because one appears whole or not at all. With them, a later attempt repeats neither step.
    made, published = assignment.work / "made", assignment.work / "published"
    if not made.is_symlink():
        folder.mkdir(exist_ok=True)
        run = Run(settings.home / assignment.inputs["corpus"], folder, settings, assignment.report)
        model = find_recipe(request["recipe"]).make(run, request["options"])
        made.symlink_to(model.relative_to(assignment.work))
    if not published.is_symlink():
        assignment.report(0.99, "Publishing")
        assignment.seal()
        published.symlink_to(Registry(settings.home).publish(request["name"], made.resolve()))
        log.info('Published model "%s", version %s.', request["name"], published.readlink())
    return {"model": request["name"], "version": str(published.readlink())}


def release(job: str, settings: Settings) -> None:
    _corpora(settings).release(job)


def _check_corpus(name: str, path: Path | None, recipe: Recipe, settings: Settings) -> None:
    if path and (require := family_named(recipe.family).require):
        return require(path, limits=settings)
    found = family_at(path, limits=settings) if path else _corpora(settings).describe(name).family
    fitting = ", ".join(other.name for other in RECIPES.values() if other.family == found)
    check_corpus_family(name, found, recipe.family, f"Choose a recipe that takes it: {fitting}.")


def _corpora(settings: Settings) -> Corpora:
    return Corpora(settings.home, settings)
