"""Take in a small JSON body. Its Content-Type does not count, since `curl -d` calls it a form."""

from typing import Any, TypeVar

from fastapi import Request
from pydantic import BaseModel, ValidationError

from pianoprint.errors import InputError, LimitError
from pianoprint_services.runtime.hangup import chunks

LARGEST_BODY = 64 * 1024

Body = TypeVar("Body", bound=BaseModel)


def json_body(form: type[BaseModel]) -> dict[str, Any]:
    """The OpenAPI description of a body that `read_json` reads."""
    # A model that it refers to must be one that FastAPI has already filed among the components.
    schema = form.model_json_schema(ref_template="#/components/schemas/{model}")
    schema.pop("$defs", None)
    return {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}


async def read_json(request: Request, form: type[Body], *, timeout: float) -> Body:
    body = bytearray()
    async for chunk in chunks(request, timeout):
        body += chunk
        if len(body) > LARGEST_BODY:
            advice = "It takes a JSON object that names things, not a file."
            raise LimitError(f"The body is over {LARGEST_BODY:,} bytes. {advice}", "too-large")
    try:
        return form.model_validate_json(body.decode("utf-8-sig", errors="replace"))
    except ValidationError as error:
        fault = error.errors()[0]
        field = fault["loc"][0] if fault["loc"] else None
        if field is None:
            why = f"The body is not a JSON object ({fault['msg']})."
        elif fault["type"] == "missing":
            why = f'The body has no field "{field}".'
        elif fault["type"] == "extra_forbidden":
            why = f'The body cannot have a field "{field}".'
        else:
            why = f'Field "{field}" cannot be {fault["input"]!r:.100}. {fault["msg"]}.'
        raise InputError(f"{why} Its fields are: {', '.join(form.model_fields)}.", "body") from None
