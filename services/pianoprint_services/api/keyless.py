"""What the server's own machine may do without a key: store nothing, and read nothing stored."""

import asyncio

from fastapi import Request

from pianoprint.catalogue.identifiers import FILE as PERFORMER_IDS
from pianoprint.errors import InputError
from pianoprint.store.registry import SHIPPED
from pianoprint_services.api.backend import backend_of
from pianoprint_services.runtime.model_versions import ModelVersions
from pianoprint_services.runtime.problems import RefusalError
from pianoprint_services.stages.charts import DEFAULT_CHART_MODEL
from pianoprint_services.stages.models import DEFAULT_MODEL

# Each route, with the model that it uses where the request names none.
OPEN_LOCALLY: dict[str, str | None] = {
    "POST /v1/attributions": DEFAULT_MODEL,
    "POST /v1/explanations": DEFAULT_MODEL,
    "POST /v1/records": None,
    "POST /v1/cleanups": None,
    "POST /v1/notes": None,
    "POST /v1/features": None,
    "POST /v1/charts/analyses": DEFAULT_CHART_MODEL,
    "GET /v1/charts/maps": DEFAULT_CHART_MODEL,
    "POST /v1/continuo/alignments": None,
    "GET /v1/models": None,
    "GET /v1/models/{name}": None,
    "GET /v1/models/{name}/performers": None,
    "GET /v1/models/{name}/performers/profile": None,
    "GET /v1/recipes": None,
    "GET /v1/session": None,
    "GET /metrics": None,
}


async def check_nothing_stored(request: Request, route: str) -> None:
    if route not in OPEN_LOCALLY:
        raise key_needed("This call")
    backend, query = backend_of(request), request.query_params

    def check() -> None:
        for name in {request.path_params.get("name"), query.get("model", OPEN_LOCALLY[route])}:
            if name is not None and not is_shipped(backend.versions, name):
                raise key_needed(f'"{name[:100]}" is not a model as it was shipped, so it')
        writes_record = route == "POST /v1/records" or query.get("format", "json") != "json"
        if writes_record and (backend.settings.home / PERFORMER_IDS).exists():
            raise key_needed("A record carries the archive's own performer ids, so it")

    await asyncio.to_thread(check)


def is_shipped(versions: ModelVersions, name: str) -> bool:
    """Whether the name stands for a model that came with pianoprint, and not for a user's or for none."""
    try:
        return versions.current(name).folder.path.parent == SHIPPED
    except InputError:
        return False


def key_needed(what: str) -> RefusalError:
    how = (
        'Send it as "Authorization: Bearer KEY". On the server, "pianoprint keys owner" prints the owner\'s.'
    )
    return unauthorised(f"{what} needs a key. {how}")


def unauthorised(detail: str) -> RefusalError:
    return RefusalError(401, "key", detail, {"WWW-Authenticate": 'Bearer realm="pianoprint"'})
