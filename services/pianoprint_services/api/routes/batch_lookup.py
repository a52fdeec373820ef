"""From the id in a route to its batch."""

from __future__ import annotations

from typing import TYPE_CHECKING

from fastapi import Request

from pianoprint.errors import InputError
from pianoprint_services.api.backend import backend_of
from pianoprint_services.runtime.problems import RefusalError

if TYPE_CHECKING:
    from pianoprint.archive.batches.store import StoredBatch


def open_batch(request: Request, id: str, *, ended: bool = False) -> StoredBatch:
    """Call it off the event loop. The import is late, since SQLAlchemy would slow the server's start."""
    from pianoprint.archive.batches.store import StoredBatch

    backend = backend_of(request)
    batch = StoredBatch(backend.database, backend.settings, id)
    if ended:
        try:
            batch.check_ended()
        except InputError as error:
            raise RefusalError(409, error.cause, str(error)) from None
    return batch
