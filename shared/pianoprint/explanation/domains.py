"""What melody, harmony, rhythm and dynamics each say."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.answer import Ranked
from pianoprint.explanation.answer import DomainOpinion, Source
from pianoprint.explanation.leads import Contest, Weigher
from pianoprint.explanation.neutral import neutralised
from pianoprint.explanation.passages import Omissions
from pianoprint.features.habits import Domain
from pianoprint.features.occurrences import FEWEST_NOTES
from pianoprint.features.slots import onset_slots
from pianoprint.performance.notes import Performance
from pianoprint.performance.runs import run_starts
from pianoprint.scorers.multi_input import DOMAINS

SURE, FAINT = 0.6, 0.15  # the probabilities from which a domain "points to" someone, and "leans to" them


@dataclass(frozen=True)
class DomainLogits:
    """One domain's part in a recording. Logits have shape (performers,)."""

    domain: Domain
    source: Source
    missing: str  # why the file has none of it, or nothing
    alone: Floats | None  # from this domain alone
    without: Floats | None  # the answering model's, when this domain is neutralised
    untried: NDArray[np.bool_]  # performers on whom the companion was never tried


def score_domains(notes: Performance, weigher: Weigher, omissions: Omissions) -> list[DomainLogits]:
    model, scorer = weigher.model, weigher.model.scorer
    companions = None if scorer.has_domains else model.companions
    logits = companions.logits(companions.count(notes)) if companions else None
    evidence, by_domain = omissions.hearing.together()[0], []
    for place, (domain, missing) in enumerate(zip(DOMAINS, _missing(notes), strict=True)):
        source: Source = "companion" if companions else "none"
        alone = without = None
        if scorer.has_domains:
            source = "model"
            if not missing:
                alone, without = (
                    weigher.calibrated(scorer.domain_scores(evidence, domains))[0]
                    for domains in ({domain}, set(DOMAINS) - {domain})
                )
        elif not missing:
            without = weigher.listen(neutralised(notes, domain))
            if companions and logits is not None and companions.tried[place].any():
                alone = logits[place]
        untried = companions.tried[place] == 0 if companions else np.zeros(len(model.performers), np.bool_)
        by_domain.append(DomainLogits(domain, source, missing, alone, without, untried))
    return by_domain


def opinion(
    part: DomainLogits, contest: Contest, names: list[str], *, lead: float, top: int
) -> DomainOpinion:
    effect = None if part.without is None else round(lead - float(contest.lead(part.without)), 3)
    ranking, rank, probability = [], None, None
    if part.alone is None:
        sentence = part.missing or f"This model has learned nothing of {part.domain} alone."
    else:
        order, chances = _ranked(part.alone)
        ranking = [
            Ranked(performer=names[place], probability=chance, overall=chance)
            for place, chance in zip(order[:top], chances.astype(float).round(6).tolist(), strict=False)
        ]
        rank = int(np.flatnonzero(order == contest.performer)[0]) + 1
        probability, name = round(float(chances[rank - 1]), 6), names[contest.performer]
        verb = (
            "points to"
            if chances[0] >= SURE
            else "leans to"
            if chances[0] >= FAINT
            else "says little, but is nearest to"
        )
        sentence = f"{part.domain.capitalize()} alone {verb} {ranking[0].performer} ({percent(chances[0])})"
        sentence += "." if rank == 1 else f"; {name} is {ordinal(rank)} of {len(order)}."
        if part.untried[contest.performer]:
            sentence += f" It has heard too little of {name}'s {part.domain} to judge."
    return DomainOpinion(
        heard=not part.missing,
        source=part.source,
        ranking=ranking,
        rank=rank,
        probability=probability,
        effect=effect,
        sentence=sentence,
    )


def _ranked(logits: Floats) -> tuple[Ints, Floats]:
    """Everyone, best first, and their probabilities."""
    order = np.argsort(-logits, kind="stable")
    return order, np.exp(logits[order] - np.logaddexp.reduce(logits[order]))


def percent(chance: float) -> str:
    """
    >>> percent(0.9999), percent(0.5), percent(0.0001)
    ('over 99%', '50%', 'under 1%')
    """
    return "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"


def ordinal(number: int) -> str:
    """
    >>> [ordinal(number) for number in (1, 12, 23, 111)]
    ['1st', '12th', '23rd', '111th']
    """
    ending = "th" if number % 100 in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(number % 10, "th")
    return f"{number}{ending}"


def _missing(notes: Performance) -> list[str]:
    """For each domain, why the notes have none of it."""
    begins = run_starts(onset_slots(notes))
    few = begins.sum() < FEWEST_NOTES
    return [
        "There are too few notes to make a melody." if few else "",
        "No notes are struck together, so there is no harmony to hear." if begins.all() else "",
        "There are too few notes to make a rhythm." if few else "",
        ""
        if np.ptp(notes.velocity)
        else "Every note has the same velocity, so there are no dynamics to hear.",
    ]
