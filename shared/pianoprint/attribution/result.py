"""One file's attribution or error, as JSON and as a row of a table."""

from dataclasses import dataclass
from typing import Any

from pianoprint.attribution.answer import Attribution
from pianoprint.errors import InputError

_RANKED = ("performer", "overall", "probability")  # the fit among everyone leads a share of a shortlist


@dataclass(frozen=True)
class Result:
    """One file's attribution or, where that is None, its error."""

    file: str
    attribution: Attribution | None = None
    error: InputError | None = None

    def as_json(self) -> dict[str, Any]:
        if self.attribution is None:
            return {"file": self.file, "error": str(self.error)}
        return {"file": self.file} | self.attribution.model_dump(mode="json")

    def as_row(self, places: int) -> list[str | float | None]:
        """The cells under `row_header(places)`."""
        cells: dict[str, str | float | None] = {"file": self.file, "error": str(self.error or "")}
        if answer := self.attribution:
            cells |= answer.input.model_dump(exclude={"audio"}) | {
                "performer": answer.performer,
                "confidence": answer.confidence,
                "certainty": answer.certainty,
                "mixed": str(answer.mixed).lower(),
                "reasons": " | ".join(answer.reasons),
                "warnings": " | ".join(answer.warnings),
                "model": answer.model.name,
                "version": answer.model.version,
            }
            for place, ranked in enumerate(answer.ranking, 1):
                cells |= {f"{what}_{place}": getattr(ranked, what) for what in _RANKED}
        return [cells.get(column) for column in row_header(places)]


def row_header(places: int) -> list[str]:
    """The columns of results in a table, with `places` performers of each ranking."""
    ranking = [f"{what}_{place + 1}" for place in range(places) for what in _RANKED]
    notes = ["reasons", "warnings", "error"]
    heard = ["notes", "seconds", "sha256", "model", "version", "source"]
    return ["file", "performer", "confidence", "certainty", "mixed", *ranking, *notes, *heard]
