"""From the outcome of each recording to the figures of an evaluation."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean
from typing import Self, TypeVar, get_args

from pianoprint.attribution.answer import Attribution, Confidence
from pianoprint.evaluation.figures import Bin, Evaluation, Interval, Level, Score, Unscored
from pianoprint.names import find_performer

LEVELS: tuple[Confidence, ...] = get_args(Confidence)
Z_95 = 1.959964
BINS = 10
# A 30 s excerpt measures a little under or over 30 s, so no edge lies there.
LENGTH_EDGES = (20, 60, 120, 240, 480)
LENGTHS = ("under 20 s", "20 s to 1 min", "1 to 2 min", "2 to 4 min", "4 to 8 min", "8 min or more")

Key = TypeVar("Key", str, int)


@dataclass(frozen=True, slots=True)
class Outcome:
    """Who played one recording, and what the model said."""

    performer: str
    ranking: tuple[str, ...]  # best first; five are needed for top-5
    probability: float  # of ranking[0]
    confidence: Confidence
    seconds: float
    context: str = ""

    @classmethod
    def of(cls, attribution: Attribution, *, performer: str, context: str = "") -> Self:
        ranking = tuple(ranked.performer for ranked in attribution.ranking)
        first = attribution.ranking[0].probability
        return cls(performer, ranking, first, attribution.confidence, attribution.input.seconds, context)

    @property
    def right(self) -> bool:
        return self.ranking[0] == self.performer


def summarise(
    outcomes: Iterable[Outcome], *, performers: Sequence[str], candidates: Sequence[str] = ()
) -> Evaluation:
    """Every figure. `performers` are the model's, and `candidates` the shortlist in the model's spelling.

    >>> outcome = Outcome("evans, bill", ("Bill Evans", "Art Tatum"), 0.9, "high", 200)
    >>> summarise([outcome], performers=["Art Tatum", "Bill Evans"]).accuracy
    1.0
    """
    scored, strangers, not_candidates = [], [], []
    for label, group in _grouped(outcomes, lambda o: o.performer).items():
        place = find_performer(label, performers)
        if place is None:
            strangers += group
            continue
        respelled = [replace(outcome, performer=performers[place]) for outcome in group]
        if candidates and performers[place] not in candidates:
            not_candidates += respelled
        else:
            scored += respelled
    by_performer = _grouped(scored, lambda o: o.performer)
    by_context = (
        _grouped(scored, lambda o: o.context or "not given") if any(o.context for o in scored) else {}
    )
    by_length = _grouped(scored, lambda o: bisect_right(LENGTH_EDGES, o.seconds))
    return Evaluation(
        **score(scored).model_dump(),
        candidates=list(candidates),
        by_performer={name: score(group) for name, group in by_performer.items()},
        by_context={name: score(group) for name, group in by_context.items()},
        by_length={LENGTHS[place]: score(group) for place, group in by_length.items()},
        by_confidence=levels(scored),
        calibration_error=calibration_error(scored),
        reliability=reliability(scored),
        confusion={
            name: dict(Counter(outcome.ranking[0] for outcome in group).most_common())
            for name, group in by_performer.items()
        },
        strangers=unscored(strangers),
        not_candidates=unscored(not_candidates),
    )


def score(outcomes: Sequence[Outcome]) -> Score:
    total = len(outcomes)
    first = sum(outcome.right for outcome in outcomes)
    five = sum(outcome.performer in outcome.ranking[:5] for outcome in outcomes)
    return Score(
        recordings=total,
        accuracy=_share(first, total),
        accuracy_interval=wilson(first, total) if total else None,
        top5=_share(five, total),
        top5_interval=wilson(five, total) if total else None,
    )


def levels(outcomes: Sequence[Outcome]) -> dict[Confidence, Level]:
    scores = {level: score([o for o in outcomes if o.confidence == level]) for level in LEVELS}
    return {
        level: Level(
            recordings=found.recordings,
            coverage=_share(found.recordings, len(outcomes)),
            precision=found.accuracy,
            precision_interval=found.accuracy_interval,
        )
        for level, found in scores.items()
    }


def reliability(outcomes: Sequence[Outcome]) -> list[Bin]:
    groups = _grouped(outcomes, lambda o: min(int(o.probability * BINS), BINS - 1))
    return [
        Bin(
            lower=place / BINS,
            upper=(place + 1) / BINS,
            recordings=len(group),
            probability=fmean(outcome.probability for outcome in group),
            accuracy=fmean(outcome.right for outcome in group),
            accuracy_interval=wilson(sum(outcome.right for outcome in group), len(group)),
        )
        for place, group in groups.items()
    ]


def calibration_error(outcomes: Sequence[Outcome]) -> float | None:
    """The gap between probability and accuracy in each bin, weighted by the bin's recordings."""
    gaps = (found.recordings * abs(found.accuracy - found.probability) for found in reliability(outcomes))
    return _share(sum(gaps), len(outcomes))


def unscored(outcomes: Sequence[Outcome]) -> Unscored:
    counts = Counter(outcome.confidence for outcome in outcomes)
    return Unscored(
        recordings=len(outcomes),
        performers=sorted({outcome.performer for outcome in outcomes}),
        confidence={level: _share(counts[level], len(outcomes)) for level in LEVELS},
    )


def wilson(successes: int, total: int) -> Interval:
    """Wilson's 95% score interval for a proportion.

    >>> [round(end, 4) for end in wilson(81, 263)]
    [0.2553, 0.3662]
    """
    centre = (successes + Z_95**2 / 2) / (total + Z_95**2)
    half = Z_95 * math.sqrt(successes * (total - successes) / total + Z_95**2 / 4) / (total + Z_95**2)
    return centre - half if successes else 0.0, centre + half if successes < total else 1.0


def _share(part: float, total: int) -> float | None:
    return part / total if total else None


def _grouped(outcomes: Iterable[Outcome], key: Callable[[Outcome], Key]) -> dict[Key, list[Outcome]]:
    groups = defaultdict(list)
    for outcome in outcomes:
        groups[key(outcome)].append(outcome)
    return {name: groups[name] for name in sorted(groups)}
