"""/v1/keys: add, list and revoke API keys. /v1/session: a browser signs in with one."""

from __future__ import annotations

from typing import TYPE_CHECKING, Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from pianoprint.archive.access.caller import SCOPES, Caller, Scope
from pianoprint.archive.access.key import Key, KeyRequest, NewKey
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.bodies import json_body, read_json
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.middleware.admission import COOKIE, holder_of, key_cache_of
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options

if TYPE_CHECKING:
    from pianoprint.archive.access.keys import Keys

SESSION_SECONDS = 7 * 24 * 3600
BODY_PROBLEMS = documented(408, 413, 507)

router = APIRouter(tags=["keys"], responses=documented(422, 503))


class KeyList(BaseModel):
    keys: list[Key]


class SignIn(BaseModel):
    model_config = ConfigDict(extra="forbid", str_strip_whitespace=True)

    key: str


class Session(BaseModel):
    name: str
    scopes: list[Scope] = Field(description="For an admin, all of them.")
    keys: bool = Field(description="Whether the caller has a key. If not, the name is empty.")


@router.get("/v1/keys")
def list_keys(request: Request, _: Annotated[Options, Query()]) -> KeyList:
    """Every stored key, revoked ones included, without their secrets."""
    return KeyList(keys=_stored(request).list())


@router.post("/v1/keys", status_code=201, responses=BODY_PROBLEMS, openapi_extra=json_body(KeyRequest))
async def add_key(request: Request, response: Response, _: Annotated[Options, Query()]) -> NewKey:
    """Make a key. From the first one on, every caller needs a key, on the server's own machine too."""
    asked = await read_json(request, KeyRequest, timeout=backend_of(request).settings.upload_timeout)
    key = await run_in_threadpool(lambda: _stored(request).add(asked))
    await key_cache_of(request).refresh()
    response.headers["Cache-Control"] = "no-store"
    return key


@router.delete("/v1/keys/{id}", status_code=204, responses=documented(404, 507))
async def revoke_key(request: Request, id: str, _: Annotated[Options, Query()]) -> None:
    """Revoke a key, by its id or its name, and end its sessions."""
    await run_in_threadpool(lambda: _stored(request).revoke(id))
    await key_cache_of(request).refresh()


@router.post("/v1/session", responses=documented(401) | BODY_PROBLEMS, openapi_extra=json_body(SignIn))
async def sign_in(request: Request, response: Response, _: Annotated[Options, Query()]) -> Session:
    """Trade a key for a cookie, which lasts a week or until the key is revoked."""
    asked = await read_json(request, SignIn, timeout=backend_of(request).settings.upload_timeout)
    caller = await holder_of(key_cache_of(request), asked.key)
    token = await run_in_threadpool(lambda: _stored(request).open_session(caller, seconds=SESSION_SECONDS))
    # A proxy may have ended TLS, but the page's origin still tells.
    secure = request.headers.get("origin", str(request.base_url)).startswith("https:")
    response.set_cookie(COOKIE, token, SESSION_SECONDS, secure=secure, httponly=True, samesite="strict")
    return _session(caller, response)


@router.get("/v1/session")
async def show_session(request: Request, response: Response, _: Annotated[Options, Query()]) -> Session:
    """Who the server takes the caller for."""
    return _session(caller_of(request), response)


@router.delete("/v1/session", status_code=204)
async def sign_out(request: Request, response: Response, _: Annotated[Options, Query()]) -> None:
    """End the cookie's session."""
    token, key_cache = request.cookies.get(COOKIE), key_cache_of(request)
    if token and await key_cache.holder(token, session=True):
        await run_in_threadpool(lambda: _stored(request).close_session(token))
        await key_cache.refresh()
    response.delete_cookie(COOKIE, httponly=True, samesite="strict")


def _session(caller: Caller, response: Response) -> Session:
    response.headers["Cache-Control"] = "no-store"
    scopes = [scope for scope in SCOPES if caller.scopes & {scope, "admin"}]
    return Session(name=caller.name, scopes=scopes, keys=bool(caller.id))


def _stored(request: Request) -> Keys:
    from pianoprint.archive.access.keys import Keys

    return Keys(backend_of(request).database)
