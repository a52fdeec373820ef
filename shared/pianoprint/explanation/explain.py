"""From a recording to its explanation."""

from collections.abc import Callable, Sequence

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording, shortlist_of
from pianoprint.attribution.model import USAGE, PerformerModel
from pianoprint.attribution.verdict import too_short
from pianoprint.errors import InputError
from pianoprint.explanation.answer import Contrast, Explanation, FoundShape, Passage
from pianoprint.explanation.domains import DomainLogits, opinion, ordinal, percent, score_domains
from pianoprint.explanation.leads import Contest, Weigher
from pianoprint.explanation.passages import Omissions
from pianoprint.explanation.shapes import typical_here
from pianoprint.features.melody import melodic_patterns
from pianoprint.features.occurrences import Occurrences
from pianoprint.features.voicings import voicings
from pianoprint.io.times import clock
from pianoprint.names import find_performers
from pianoprint.performance.recording import Recording

MOST_SHAPES, MOST_IN_CONTRAST = 6, 2  # of patterns, and again of voicings
SLIGHT = 0.3  # log odds: a domain that leans less than this takes neither side


def explain_recording(
    recording: Recording,
    model: PerformerModel,
    *,
    performer: str | None = None,
    candidates: Sequence[str] = (),
    top: int = 5,
) -> Explanation:
    """The evidence is weighed among everyone. A shortlist only decides who is explained and contrasted."""
    names, notes = model.performers, recording.struck
    asked = find_performers([performer] if performer else [], names, model=model.name)
    if recording.audio and not len(notes):
        raise InputError(f"There is nothing to explain. {recording.warnings[-1]}", "no-piano")
    # Everyone is ranked, since the performer asked about may be last. A bad `top` is passed on to be refused.
    everyone = attribute_recording(recording, model, top=len(names) if top > 0 else top)
    attribution = everyone.model_copy(update={"ranking": everyone.ranking[:top]})
    if candidates:
        attribution = attribute_recording(recording, model, candidates=candidates, top=top)
    order = [names.index(each.performer) for each in everyone.ranking]
    shortlist = shortlist_of(model, candidates).tolist()
    first = names.index(attribution.ranking[0].performer)
    who = asked[0] if asked else first
    rank, chance = order.index(who) + 1, everyone.ranking[order.index(who)].probability
    # The runner-up is a candidate where there is one, unless someone off the shortlist beats them all.
    runners_up = [place for place in order[1:] if place in shortlist] or order[1:]
    pair = order[0], runners_up[0]
    weigher = Weigher.of(model, notes)
    omissions = Omissions.of(notes, weigher)
    contest = Contest.among(who, len(names))
    lead, by_domain = float(contest.lead(omissions.whole)), score_domains(notes, weigher, omissions)
    found = melodic_patterns(recording.performance), voicings(recording.performance)

    def typical(among: Occurrences, place: int, others: Ints, most: int) -> list[FoundShape]:
        if not model.folder.has(USAGE):
            return []
        than = names[others[0]] if len(others) == 1 else "the others"
        return typical_here(among, model.usage, place, others, who=names[place], than=than, most=most)

    def telling(place: int, rival: int) -> list[FoundShape]:
        return [
            shape for among in found for shape in typical(among, place, np.array([rival]), MOST_IN_CONTRAST)
        ]

    patterns, chords = (typical(among, who, contest.rivals, MOST_SHAPES) for among in found)
    domains = {part.domain: opinion(part, contest, names, lead=lead, top=top) for part in by_domain}
    passages = omissions.weightiest(contest)
    summary = _standing(attribution, everyone, rank, [names[place] for place in shortlist])
    if agreeing := [domain for domain, said in domains.items() if said.rank == 1]:
        summary += (
            f" {names[who]} comes first by {_listed(agreeing)}{', each' * (len(agreeing) > 1)} heard alone."
        )
    return Explanation(
        attribution=attribution,
        performer=names[who],
        rank=rank,
        probability=chance,
        lead=round(lead, 3),
        summary=summary + _strongest(passages),
        domains=domains,
        passages_for=passages,
        passages_against=omissions.weightiest(contest, against=True),
        patterns=patterns,
        voicings=chords,
        contrast=_contrast(names, *pair, omissions, by_domain, telling),
        caveats=_caveats(attribution, model, by_domain[0]),
    )


def _contrast(
    names: list[str],
    first: int,
    second: int,
    omissions: Omissions,
    by_domain: list[DomainLogits],
    telling: Callable[[int, int], list[FoundShape]],
) -> Contrast:
    contest = Contest(first, np.array([second]))
    lead, passages = float(contest.lead(omissions.whole)), omissions.weightiest(contest)
    domains = {
        v.domain: None if v.alone is None else round(float(contest.lead(v.alone)), 3) for v in by_domain
    }
    # A domain that says it cannot judge one of the two takes no side between them.
    judged = {v.domain: domains[v.domain] for v in by_domain if not v.untried[[first, second]].any()}
    margin = "narrowly" if lead < 1 else "clearly" if lead < 5 else "by far"
    sentence = f"{names[first]} leads {names[second]} {margin}."
    for place, sign in ((first, 1), (second, -1)):
        if sides := [domain for domain, odds in judged.items() if odds and sign * odds > SLIGHT]:
            verb = "favours" if len(sides) == 1 else "favour"
            sentence += f" {_listed(sides).capitalize()} {verb} {names[place]}."
    return Contrast(
        first=names[first],
        second=names[second],
        lead=round(lead, 3),
        passages_for_first=passages,
        passages_for_second=omissions.weightiest(contest, against=True),
        shapes_for_first=telling(first, second),
        shapes_for_second=telling(second, first),
        domains=domains,
        sentence=sentence + _strongest(passages),
    )


def _standing(attribution: Attribution, everyone: Attribution, rank: int, candidates: list[str]) -> str:
    """Where the performer of that rank stands among everyone, and then on the shortlist."""
    own, leader, count = everyone.ranking[rank - 1], everyone.ranking[0].performer, len(everyone.ranking)
    name, share = own.performer, percent(own.probability)
    named = name == attribution.performer
    if rank > 1:
        aside = "" if leader in candidates else ", but is not a candidate"
        place = f"{name} is {ordinal(rank)} of {count} ({share}); {leader} is first{aside}."
        return (
            place + f" Of the candidates, {name} is named, with {attribution.confidence} confidence." * named
        )
    if name not in candidates:
        return f"{name} is first of {count} ({share}), but is not a candidate."
    if named:
        return f"{name} is named, with {attribution.confidence} confidence."
    return f"Nobody is named. {name} is only the nearest."


def _strongest(passages: list[Passage]) -> str:
    return "".join(f" The most telling passage is {clock(p.start)} to {clock(p.end)}." for p in passages[:1])


def _listed(words: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(words[:-1]), words[-1])))


def _caveats(attribution: Attribution, model: PerformerModel, part: DomainLogits) -> list[str]:
    caveats = []
    if too_short(attribution.input.notes, attribution.input.seconds):
        caveats.append("There is too little music to judge, so none of this is evidence of who is playing.")
    if attribution.input.audio:
        caveats.append("The notes were transcribed from audio, so some may be wrong or another instrument's.")
    if attribution.mixed:
        caveats.append(
            "The player changes, and this explains the whole. Explain each part with start and end."
        )
    if part.source == "companion":
        caveats.append(
            "The rankings by domain come from four small companion classifiers, trained on the same "
            "recordings, and not from the model that answered. The passages and the effects are its own."
        )
    if model.folder.has(USAGE):
        caveats.append(
            "Patterns and voicings are counted in the training recordings. They show the performer's habits, "
            "which the model may or may not have gone by."
        )
    return caveats
