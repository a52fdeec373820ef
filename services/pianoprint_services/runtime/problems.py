"""Every error as RFC 9457 problem details."""

import logging
from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from fastapi import Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from pianoprint.archive.database.errors import RecordsError
from pianoprint.errors import ConflictError, InputError, LimitError, NotFoundError
from pianoprint.io.disk import DiskFullError
from pianoprint_services.runtime.metrics import REFUSALS

MEDIA_TYPE = "application/problem+json"
LONGEST_DETAIL = 2000  # characters: a detail quotes the bad value, which may be of any length
CRASHED = "The server failed on this request. Its log says why."
INPUT_ERRORS = {404: NotFoundError, 413: LimitError, 422: InputError}
MEANINGS = {
    400: "The multipart form cannot be read.",
    401: "The key is missing, unknown or revoked, or the session has ended.",
    403: "The key lacks the scope, or Host or Origin is foreign.",
    404: "There is no such model, corpus or job.",
    408: "The upload stalled.",
    409: "Stored work would be lost, the job is past that point, or this Idempotency-Key is still in hand.",
    413: "The file is past a limit on bytes, notes or length.",
    422: "The file or a query parameter cannot be used.",
    429: "The key is past its rate limit, or the job queue is full. Try again after Retry-After seconds.",
    503: "The server is too busy, or cannot reach the job records. Try again after Retry-After seconds.",
    507: "The disk or the storage quota is full. Nothing was changed.",
}

log = logging.getLogger(__name__)


class Problem(BaseModel):
    type: str = "about:blank"
    title: str = Field(description="The name of the status.")
    status: int
    detail: str = Field(description="What is wrong, and what to do next.")
    cause: str = Field(description="A fixed word for the kind of fault, for programs to act on.")


class RefusalError(Exception):
    """A refusal that concerns HTTP, not the music."""

    def __init__(
        self, status: int, cause: str, detail: str, headers: Mapping[str, str] | None = None
    ) -> None:
        super().__init__(detail)
        self.status, self.cause, self.headers = status, cause, headers


def problem(status: int, cause: str, detail: str, headers: Mapping[str, str] | None = None) -> Response:
    REFUSALS.labels(cause).inc()
    body = Problem(
        title=HTTPStatus(status).phrase, status=status, detail=detail[:LONGEST_DETAIL], cause=cause
    )
    return Response(body.model_dump_json(), status, headers, MEDIA_TYPE)


def status_of(error: InputError) -> int:
    return next(status for status, kind in INPUT_ERRORS.items() if isinstance(error, kind))


def documented(*statuses: int) -> dict[int | str, dict[str, Any]]:
    """The OpenAPI responses for these refusals."""
    content = {MEDIA_TYPE: {"schema": {"$ref": "#/components/schemas/Problem"}}}
    return {status: {"description": MEANINGS[status], "content": content} for status in statuses}


async def _refusal(_: Request, error: RefusalError) -> Response:
    return problem(error.status, error.cause, str(error), error.headers)


async def _bad_input(_: Request, error: InputError) -> Response:
    conflict = isinstance(error, ConflictError) or error.cause == "too-late"
    return problem(409 if conflict else status_of(error), error.cause, str(error))


async def _disk_full(_: Request, error: DiskFullError) -> Response:
    return problem(507, "disk-full", str(error))


async def _records_down(_: Request, error: RecordsError) -> Response:
    # The error names hosts and paths, which are the operator's business.
    log.warning("%s", error)
    detail = "The job records cannot be reached. The server's log says why."
    return problem(503, "records-down", detail, {"Retry-After": "5"})


async def _bad_parameter(_: Request, error: RequestValidationError) -> Response:
    def explain(fault: Mapping[str, Any]) -> str:
        if len(fault["loc"]) == 1:
            return str(fault["msg"])
        return f'Parameter "{fault["loc"][1]}" cannot be "{fault["input"]}". {fault["msg"]}.'

    return problem(422, "parameter", " ".join(map(explain, error.errors())))


async def _no_route(request: Request, error: HTTPException) -> Response:
    path = request.scope["path"]
    if error.status_code == 405 and error.headers:
        detail = f'"{path}" does not take {request.method}. Use {error.headers["Allow"]}.'
        return problem(405, "method", detail, error.headers)
    if error.status_code == 404:
        return problem(404, "route", f'There is nothing at "{path}". The routes are listed at /docs.')
    return problem(error.status_code, "request", error.detail, error.headers)


async def _crash(_: Request, __: Exception) -> Response:
    return problem(500, "internal", CRASHED)


HANDLERS: dict[Any, Any] = {
    RefusalError: _refusal,
    InputError: _bad_input,
    DiskFullError: _disk_full,
    RecordsError: _records_down,
    RequestValidationError: _bad_parameter,
    HTTPException: _no_route,
    Exception: _crash,
}
# For middleware, which lies outside FastAPI's own handling. A crash must go on up, to be logged.
REFUSAL_HANDLERS = {kind: handler for kind, handler in HANDLERS.items() if kind is not Exception}
