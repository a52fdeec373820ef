"""A reviewer's decisions on a batch's rows, and the corpus that they make."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, ConfigDict, Field

from pianoprint.archive.batches.batch import ReviewedCorpus, Ruling
from pianoprint.catalogue.item import Item, Turn
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.bodies import json_body, read_json
from pianoprint_services.api.caller import caller_of
from pianoprint_services.api.routes.batch_lookup import open_batch
from pianoprint_services.runtime.problems import RefusalError, documented
from pianoprint_services.runtime.queries import Options

DECISION = "/v1/batches/{id}/rows/{number}/decision"
BODY_PROBLEMS = documented(400, 408, 409, 413, 507)

router = APIRouter()


class Decisions(BaseModel):
    decisions: list[Turn]


class CorpusRequest(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    replace: bool = Field(
        default=False, description="Replace a corpus of this name. Needs the `train` scope."
    )


class Seen(Options):
    revision: int | None = Field(default=None, ge=0, description=Ruling.model_fields["revision"].description)


@router.put(DECISION, responses=BODY_PROBLEMS, openapi_extra=json_body(Ruling))
async def decide_row(request: Request, id: str, number: int, _: Annotated[Options, Query()]) -> Item:
    """Accept, reject, correct or keep, or write a note alone. The key's name is kept as the reviewer."""
    ruling = await read_json(request, Ruling, timeout=backend_of(request).settings.upload_timeout)

    def record() -> Item:
        from pianoprint.archive.batches.review import decide

        return decide(open_batch(request, id), number, ruling, caller_of(request).name)

    return await run_in_threadpool(record)


@router.delete(DECISION, responses=documented(409, 507))
def withdraw_decision(request: Request, id: str, number: int, seen: Annotated[Seen, Query()]) -> Item:
    """Leave the row undecided again. Its history keeps the decision."""
    from pianoprint.archive.batches.review import withdraw

    return withdraw(open_batch(request, id), number, caller_of(request).name, revision=seen.revision)


@router.get(f"{DECISION}s")
def list_decisions(request: Request, id: str, number: int, _: Annotated[Options, Query()]) -> Decisions:
    """Every decision, withdrawal and note on the row, the oldest first."""
    from pianoprint.archive.batches.review import history

    return Decisions(decisions=history(open_batch(request, id), number))


@router.post(
    "/v1/batches/{id}/corpus",
    status_code=201,
    responses=BODY_PROBLEMS,
    openapi_extra=json_body(CorpusRequest),
)
async def make_batch_corpus(
    request: Request, response: Response, id: str, _: Annotated[Options, Query()]
) -> ReviewedCorpus:
    """Keep the rows that are decided for one performer as a corpus to train on."""
    asked = await read_json(request, CorpusRequest, timeout=backend_of(request).settings.upload_timeout)
    if asked.replace and caller_of(request).scopes.isdisjoint({"train", "admin"}):
        raise RefusalError(403, "scope", 'Replacing a corpus needs the scope "train". Choose a new name.')

    def make() -> ReviewedCorpus:
        from pianoprint.archive.batches.reviewed_corpus import make_corpus

        return make_corpus(open_batch(request, id), asked.name, replace=asked.replace)

    corpus = await run_in_threadpool(make)
    response.headers["Location"] = f"/v1/corpora/{corpus.name}"
    return corpus
