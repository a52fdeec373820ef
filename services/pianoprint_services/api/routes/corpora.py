"""/v1/corpora: labelled recordings or chord charts, kept under a name for training."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field

from pianoprint.io.disk import saving
from pianoprint.io.stored_names import check_name
from pianoprint.models.family import Family
from pianoprint.store.corpora import Corpora, Corpus, CorpusSummary
from pianoprint_services.api.backend import backend_of
from pianoprint_services.api.uploads import DISK_PROBLEMS, UPLOAD_PROBLEMS, file_body
from pianoprint_services.api.zipped_audio import midi_reader
from pianoprint_services.api.zips import keep_zip
from pianoprint_services.runtime.problems import documented
from pianoprint_services.runtime.queries import Options

router = APIRouter(tags=["corpora"], responses=documented(422))
UNKNOWN = documented(404)
UNKNOWN[404]["description"] = "There is no such corpus."


class CorpusList(BaseModel):
    corpora: list[CorpusSummary]


class Keeping(Options):
    replace: bool = Field(default=False, description="Replace a corpus of this name. The old one is lost.")
    family: Family | None = Field(default=None, description="By default, the content tells it.")


def _corpora(request: Request) -> Corpora:
    settings = backend_of(request).settings
    return Corpora(settings.home, settings)


@router.get("/v1/corpora")
def list_corpora(request: Request, _: Annotated[Options, Query()]) -> CorpusList:
    """Every corpus that is kept."""
    return CorpusList(corpora=_corpora(request).list())


@router.put(
    "/v1/corpora/{name}",
    responses=UPLOAD_PROBLEMS | documented(409),
    openapi_extra=file_body("A zip of a corpus"),
)
async def put_corpus(request: Request, name: str, options: Annotated[Keeping, Query()]) -> Corpus:
    """Keep a corpus, and report unreadable files, duplicates and performers with too little music.

    A name that other content has is refused without `replace`. Jobs already submitted keep the old corpus.
    """
    check_name(name, "corpus")
    settings, corpora = backend_of(request).settings, _corpora(request)
    replacing = await run_in_threadpool(corpora.freed_by, name)
    as_midi = midi_reader(backend_of(request))
    put = partial(corpora.put, name, replace=options.replace, family=options.family, transcribe=as_midi)
    return await keep_zip(request, settings, put, replacing=replacing)


@router.get("/v1/corpora/{name}", responses=UNKNOWN)
def show_corpus(request: Request, name: str, _: Annotated[Options, Query()]) -> Corpus:
    """What was found in a corpus when it was uploaded."""
    return _corpora(request).describe(name)


@router.delete("/v1/corpora/{name}", status_code=204, responses=UNKNOWN | DISK_PROBLEMS)
def delete_corpus(request: Request, name: str, _: Annotated[Options, Query()]) -> None:
    """Delete a corpus. A job that is using it goes on."""
    with saving("the change"):
        _corpora(request).delete(name)
