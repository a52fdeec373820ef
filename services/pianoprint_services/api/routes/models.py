"""/v1/models: the models that this server can use, and their versions."""

from collections.abc import Iterator
from tempfile import TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from pianoprint.archive.access.caller import NOBODY
from pianoprint.errors import InputError
from pianoprint.io.disk import saving
from pianoprint.io.stored_names import check_name
from pianoprint.models.family import Family
from pianoprint.models.manifest import ModelCard, ModelSummary
from pianoprint.store.history import History
from pianoprint.store.registry import Registry
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.keyless import is_shipped
from pianoprint_services.api.uploads import DISK_PROBLEMS, UPLOAD_PROBLEMS, file_body
from pianoprint_services.api.zips import keep_zip
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options

router = APIRouter(tags=["models"], responses=documented(422))
CHANGE_PROBLEMS = documented(404) | DISK_PROBLEMS


class Models(BaseModel):
    models: list[ModelSummary]


class Current(BaseModel):
    """The version that a name now answers with."""

    name: str
    version: str


class WhichVersion(Options):
    version: str | None = Field(
        default=None, description='A version, or "shipped". By default the current one.'
    )


class OfFamily(Options):
    family: Family | None = Field(default=None, description="List only the models of this family.")


class Promotion(WhichVersion):
    to: str | None = Field(default=None, description="The name to point at it. By default the model's own.")


def _registry(request: Request) -> Registry:
    return backend_of(request).registry


@router.get("/v1/models")
def list_models(request: Request, options: Annotated[OfFamily, Query()]) -> Models:
    """Every model, at the version that its name points to. Without a key, only those as shipped."""
    summaries = _registry(request).summaries()
    if caller_of(request) == NOBODY:
        summaries = [model for model in summaries if is_shipped(backend_of(request).versions, model.name)]
    return Models(models=[model for model in summaries if options.family in (None, model.family)])


@router.get("/v1/models/{name}", responses=documented(404))
def show_model(request: Request, name: str, _: Annotated[Options, Query()]) -> ModelCard:
    """One model's card: whom it knows, what it learned from, how well it does and where it fails."""
    return _registry(request).card(name)


@router.put("/v1/models/{name}", responses=UPLOAD_PROBLEMS, openapi_extra=file_body("An exported model"))
async def import_model(request: Request, name: str, _: Annotated[Options, Query()]) -> Current:
    """Check a model that was exported, and make it this name's current version."""
    check_name(name, "model")
    settings, registry = backend_of(request).settings, _registry(request)
    version = await keep_zip(request, settings, lambda file: registry.import_zip(name, file, limits=settings))
    return Current(name=name, version=version)


@router.delete("/v1/models/{name}", status_code=204, responses=CHANGE_PROBLEMS)
def delete_model(request: Request, name: str, _: Annotated[Options, Query()]) -> None:
    """Delete every version. A shipped model goes back to how it was shipped."""
    with saving("the change"):
        _registry(request).delete(name)


@router.get("/v1/models/{name}/versions", responses=documented(404))
def list_versions(request: Request, name: str, _: Annotated[Options, Query()]) -> History:
    """The versions that a name has, and each change to it."""
    return _registry(request).history(name)


@router.delete("/v1/models/{name}/versions/{version}", status_code=204, responses=CHANGE_PROBLEMS)
def delete_version(request: Request, name: str, version: str, _: Annotated[Options, Query()]) -> None:
    """Delete a version that is not the current one."""
    with saving("the change"):
        _registry(request).delete(name, version)


@router.post("/v1/models/{name}/promotions", responses=CHANGE_PROBLEMS)
def promote_model(request: Request, name: str, options: Annotated[Promotion, Query()]) -> Current:
    """Make a version current, under this name or another, such as `default`."""
    _refuse_body(request)
    with saving("the change"):
        version = _registry(request).promote(name, options.version, to=options.to)
    return Current(name=options.to or name, version=version)


@router.post("/v1/models/{name}/rollbacks", responses=CHANGE_PROBLEMS)
def roll_back_model(request: Request, name: str, _: Annotated[Options, Query()]) -> Current:
    """Return to the version that was current before."""
    _refuse_body(request)
    with saving("the change"):
        return Current(name=name, version=_registry(request).roll_back(name))


@router.get(
    "/v1/models/{name}/export",
    response_class=StreamingResponse,
    responses=CHANGE_PROBLEMS | {200: {"content": {"application/zip": {}}}},
)
def export_model(request: Request, name: str, options: Annotated[WhichVersion, Query()]) -> StreamingResponse:
    """One version as a zip, which another installation can import."""

    def chunks() -> Iterator[bytes]:
        with saving("the zip"), TemporaryFile(dir=backend_of(request).settings.home / "tmp") as file:
            version = _registry(request).export(name, file, version=options.version)
            headers["Content-Length"] = str(file.tell())
            headers["Content-Disposition"] = f'attachment; filename="{name}-{version}.zip"'
            file.seek(0)
            yield b""
            yield from iter(lambda: file.read(2**20), b"")

    headers: dict[str, str] = {}
    next(body := chunks())  # a refusal must come before the status is sent
    return StreamingResponse(body, headers=headers, media_type="application/zip")


def _refuse_body(request: Request) -> None:
    """A version sent as JSON and ignored would make the wrong one current."""
    if int(request.headers.get("content-length", 0)) > len("{}") or "transfer-encoding" in request.headers:
        raise InputError("This route takes no body. Put its options in the query.", "parameter")
