"""A hash that tells whether two requests ask for the same thing, made as the body streams past."""

import hashlib
import json

from python_multipart.exceptions import FormParserError
from python_multipart.multipart import MultipartParser
from starlette.requests import Request

from pianoprint_services.api.forms import boundary_of


class Fingerprint:
    def __init__(self, request: Request) -> None:
        # The order of different parameters does not count, but that of a repeated one may.
        query = sorted(request.query_params.multi_items(), key=lambda pair: pair[0])
        self._hash = hashlib.sha256(json.dumps([request.scope["path"], query]).encode())
        self._form: MultipartParser | None = None
        # Clients draw a new boundary for each try, so of a form only the file counts.
        self._boundary = boundary_of(request)

    def add(self, chunk: bytes) -> None:
        if not self._boundary:
            self._hash.update(chunk)
            return
        try:
            self._form = self._form or MultipartParser(
                self._boundary, {"on_part_data": lambda data, start, end: self._hash.update(data[start:end])}
            )
            self._form.write(chunk)
        except FormParserError:  # the route says what is wrong with it
            self._boundary = None
            self._hash.update(chunk)

    def __str__(self) -> str:
        return self._hash.hexdigest()
