"""Add to the OpenAPI description what middleware does, of which FastAPI knows nothing."""

from typing import Any

from pianoprint.archive.access.caller import SCOPES
from pianoprint_services.api.middleware import idempotency
from pianoprint_services.api.middleware.admission import COOKIE
from pianoprint_services.api.scopes import needed, open_locally
from pianoprint_services.runtime import problems

SCHEMES = {
    "key": {"type": "http", "scheme": "bearer", "description": "An API key, or the owner's."},
    "session": {"type": "apiKey", "in": "cookie", "name": COOKIE, "description": "Set by POST /v1/session."},
}
IDEMPOTENCY_KEY = {
    "name": idempotency.HEADER,
    "in": "header",
    "description": "A repeat of the request under the same key, within a day, gets the first answer.",
    "schema": {"type": "string", "minLength": 1, "maxLength": idempotency.LONGEST_LABEL},
}


def complete(description: dict[str, Any]) -> None:
    # FastAPI can only file a response model under application/json, so routes refer to this by name.
    description["components"]["schemas"]["Problem"] = problems.Problem.model_json_schema()
    description["components"]["securitySchemes"] = SCHEMES
    for template, operations in description["paths"].items():
        for method, operation in operations.items():
            refusals = []
            if scopes := needed(method.upper(), template):
                operation["security"] = [{scheme: []} for scheme in SCHEMES]
                who = "Any key will do." if scopes == SCOPES else f"Scope: {' or '.join(scopes)}."
                if open_locally(method.upper(), template):
                    who += (
                        " Until keys are added, the server's own machine needs none for the shipped models."
                    )
                operation["description"] = f"{operation.get('description', '')}\n\n{who}".strip()
                refusals += [401, 429, 503]
            if idempotency.submits(method.upper(), template, operation):
                operation.setdefault("parameters", []).append(IDEMPOTENCY_KEY)
                refusals += [409, 422]
            added = {str(status): response for status, response in problems.documented(*refusals).items()}
            operation["responses"] = dict(sorted((added | operation["responses"]).items()))
