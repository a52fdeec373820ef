"""Which scope each route needs. A route that the table lacks needs admin."""

import re
from fnmatch import fnmatchcase, translate
from functools import cache

from fastapi import Request
from fastapi.concurrency import run_in_threadpool

from pianoprint.archive.access.caller import NOBODY, SCOPES, Caller
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.keyless import OPEN_LOCALLY, check_nothing_stored
from pianoprint_services.runtime.guard import PROBES
from pianoprint_services.runtime.problems import RefusalError

Needed = tuple[str, ...]  # any one of them will do, and so will admin

NO_KEY: Needed = ()
ADMIN: Needed = ("admin",)

# {} stands for a parameter of the path, and * for any text.
ROUTES: dict[Needed, tuple[str, ...]] = {
    NO_KEY: (
        *(f"GET {path}" for path in (*PROBES, "/", "/web/*", "/docs", "/docs/*", "/openapi.json")),
        "POST /v1/session",
        "DELETE /v1/session",
    ),
    SCOPES: (
        "GET /v1/session",
        "GET /metrics",
        "GET /v1/models",
        "GET /v1/models/{}",
        "GET /v1/models/{}/versions",
        "GET /v1/performer-ids",
        "GET /v1/recipes",
        "GET /v1/deletions",
        "GET /v1/jobs",
        "GET /v1/jobs/*",
        "DELETE /v1/jobs/{}",  # and see CANCELLING
    ),
    ("attribute",): (
        "POST /v1/attributions",
        "POST /v1/records",
        "POST /v1/explanations",
        "POST /v1/cleanups",
        "POST /v1/notes",
        "POST /v1/features",
        "GET /v1/models/{}/performers*",
        "POST /v1/batches",
        "POST /v1/transcriptions",
        "* /v1/charts/*",
        "* /v1/continuo/*",
    ),
    ("attribute", "curate"): (
        "GET /v1/batches",
        "GET /v1/batches/*",
        "POST /v1/batches/{}/results",
        "GET /v1/transcriptions/*",
        "DELETE /v1/transcriptions/{}",
    ),
    ("curate",): (
        "PUT /v1/batches/{}/rows/{}/decision",
        "DELETE /v1/batches/*",
        "POST /v1/batches/{}/corpus",
        "PUT /v1/performer-ids",
    ),
    ("train",): (
        "* /v1/corpora*",
        "* /v1/studies*",
        "POST /v1/training-jobs",
        "GET /v1/models/{}/export",
        *(f"{method} /v1/models/*" for method in ("PUT", "POST", "DELETE")),
    ),
    ADMIN: ("* /v1/keys*", "* /v1/webhooks*", "* /v1/storage*", "DELETE /v1/jobs/{}/record"),
}
# By the kind of job: whoever may start one may stop one, so a key for attribution cannot end a training.
CANCELLING: dict[str, Needed] = {
    "batch": ("attribute", "curate"),
    "transcription": ("attribute", "curate"),
    "training": ("train",),
    "study": ("train",),
}

_KEYLESS = re.compile("|".join(map(translate, ROUTES[NO_KEY])))
_OPEN = re.compile("|".join(re.sub(r"{.*?}", "[^/]+", route) for route in OPEN_LOCALLY))


def needs_no_key(method: str, path: str) -> bool:
    return bool(_KEYLESS.match(_line(method, path)))


def open_locally(method: str, path: str) -> bool:
    """Takes a route's template too.

    >>> open_locally("GET", "/v1/models/{name}"), open_locally("GET", "/v1/models/default/export")
    (True, False)
    """
    return bool(_OPEN.fullmatch(_line(method, path)))


@cache
def listed(method: str, template: str) -> Needed | None:
    """What the table says of a route.

    >>> listed("DELETE", "/v1/batches/{id}/files"), listed("POST", "/v1/unheard-of")
    (('curate',), None)
    """
    line = _line(method, re.sub(r"{.*?}", "{}", template))
    found = (scopes for scopes, routes in ROUTES.items() if any(fnmatchcase(line, route) for route in routes))
    return next(found, None)


def needed(method: str, template: str) -> Needed:
    scopes = listed(method, template)
    return ADMIN if scopes is None else scopes


async def check_scope(request: Request) -> None:
    """Runs before every route, and judges by the route that was really chosen."""
    caller, template = caller_of(request), request.scope["route"].path
    if "admin" in caller.scopes:
        return
    if caller == NOBODY and needed(request.method, template):
        return await check_nothing_stored(request, _line(request.method, template))
    _require(caller, needed(request.method, template), f"{request.method} {template}")
    if (request.method, template) == ("POST", "/v1/batches") and "folder" in request.query_params:
        _require(caller, ("curate",), "Reading a folder on the server")  # it shows what the archive holds
    if (request.method, template) == ("DELETE", "/v1/jobs/{id}"):
        job = await run_in_threadpool(lambda: backend_of(request).records.get(request.path_params["id"]))
        _require(caller, CANCELLING.get(job.kind, ADMIN), f"Cancelling a {job.kind} job")


def _require(caller: Caller, scopes: Needed, action: str) -> None:
    if scopes and caller.scopes.isdisjoint(scopes):
        has = ", ".join(sorted(caller.scopes))
        detail = (
            f'{action} needs the scope {" or ".join(scopes)}, and the key "{caller.name}" has only {has}.'
        )
        raise RefusalError(403, "scope", f"{detail} Ask the server's operator for a key that has it.")


def _line(method: str, path: str) -> str:
    return f"{'GET' if method == 'HEAD' else method} {path}"
