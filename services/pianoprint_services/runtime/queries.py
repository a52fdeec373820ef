"""Query parameters that several routes share."""

from difflib import get_close_matches
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError


class Options(BaseModel):
    """Refuses a parameter that it does not know: a misspelt shortlist, ignored, would change the answer."""

    model_config = ConfigDict(allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown(cls, given: dict[str, Any]) -> dict[str, Any]:
        known = list(cls.model_fields)
        for name in given:
            if name not in known:
                close = get_close_matches(name.lower(), known, n=1)
                advice = f'Did you mean "{close[0]}"?' if close else f"It takes {', '.join(known) or 'none'}."
                message = f'This route has no query parameter "{name}". {advice}'
                raise PydanticCustomError("unknown_parameter", "{message}", {"message": message})
        return given


class Span(Options):
    start: float | None = Field(default=None, ge=0, description="Seconds: leave out what comes before.")
    end: float | None = Field(
        default=None, gt=0, description="Seconds: leave out what comes after. It may lie past the last note."
    )
