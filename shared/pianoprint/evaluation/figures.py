"""The figures of an evaluation. Shares run from 0 to 1, and are null where there is nothing to count."""

from pydantic import BaseModel, Field

from pianoprint.attribution.answer import Confidence, ModelVersion

Interval = tuple[float, float]


class Score(BaseModel):
    recordings: int = Field(description="How many were scored.")
    accuracy: float | None = Field(description="The share whose performer is first, whatever the confidence.")
    accuracy_interval: Interval | None = Field(description="Wilson's, at 95%.")
    top5: float | None = Field(description="The share whose performer is among the first five.")
    top5_interval: Interval | None


class Level(BaseModel):
    recordings: int
    coverage: float | None = Field(description="The share of scored recordings that got this confidence.")
    precision: float | None = Field(description="The share of those whose performer is first.")
    precision_interval: Interval | None


class Bin(BaseModel):
    """The recordings whose first probability is from `lower` up to `upper`."""

    lower: float
    upper: float
    recordings: int
    probability: float = Field(description="Their mean first probability.")
    accuracy: float
    accuracy_interval: Interval


class Unscored(BaseModel):
    """Recordings with no right answer on offer. The lower their confidence, the better."""

    recordings: int
    performers: list[str]
    confidence: dict[Confidence, float | None] = Field(description="The share at each level.")


class Failure(BaseModel):
    file: str
    error: str


class Evaluation(Score):
    model: ModelVersion | None = None
    corpus: str = ""
    splits: list[str] = Field(default=[], description="The splits scored; empty for the whole corpus.")
    candidates: list[str]
    by_performer: dict[str, Score]
    by_context: dict[str, Score]
    by_length: dict[str, Score]
    by_confidence: dict[Confidence, Level]
    calibration_error: float | None = Field(description="Expected calibration error over `reliability`.")
    reliability: list[Bin] = Field(description="Ten bins of equal width, without the empty ones.")
    confusion: dict[str, dict[str, int]] = Field(
        description="Counts by true performer, then by first ranked."
    )
    strangers: Unscored = Field(description="By performers whom the model does not know.")
    not_candidates: Unscored = Field(description="By performers whom it knows, but who are not candidates.")
    left_out: int = Field(default=0, description="Recordings that the model learned from; not scored.")
    left_out_files: list[str] = []
    caveats: list[str] = Field(
        default=[], description="Which of its training recordings it cannot recognise."
    )
    failures: list[Failure] = Field(default=[], description="Files that could not be read; not scored.")

    def confusions(self) -> list[tuple[str, str, int]]:
        """(performer, taken for, recordings) for each kind of mistake, the commonest first."""
        cells = [(true, named, n) for true, row in self.confusion.items() for named, n in row.items()]
        return sorted((cell for cell in cells if cell[0] != cell[1]), key=lambda cell: (-cell[2], cell))
