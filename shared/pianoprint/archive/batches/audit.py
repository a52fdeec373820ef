"""How a catalogue's label stands up to the model, and how much each row deserves a look."""

import re
from collections.abc import Iterable, Sequence

from pianoprint.attribution.answer import Attribution, Ranked
from pianoprint.attribution.verdict import too_short
from pianoprint.catalogue.item import Audit, Finding, Item
from pianoprint.names import find_performer, name_key, names_in, player_of

SLIPS = 0.05  # the share of a catalogue's labels that is taken to be wrong, before any music is heard
UNLIKELY = 0.1  # among a few performers, a label below its even share may still be a close second
SAME, CONFLICT, CONFLICT_IF_AGREED = 0.3, 1.0, 0.75  # the least attention for copies of one performance
UNHEARD = 0.62  # the attention for a row with no file, a bad one, or no piano

_AROUND_NAME = re.compile(
    r"^\W*(?:the|attributed to|attr\.|possibly|probably)\s|\([^()]*\)|[\s,](?:piano|pianist|performer)\W*$",
    re.IGNORECASE,
)


def label_of(item: Item) -> str | None:
    return item.listed.performer if item.listed else None


def known_in(label: str, performers: Sequence[str]) -> list[str]:
    """The model's performers that a label names.

    >>> known_in("The Bill Evans Trio; Jim Hall (guitar)", ["Art Tatum", "Bill Evans"])
    ['Bill Evans']
    """
    parts = [label, *names_in(label), *_players(label)]
    places = (find_performer(part, performers) for part in parts)
    return list(dict.fromkeys(performers[place] for place in places if place is not None))


def label_keys(label: str, performers: Sequence[str]) -> frozenset[str]:
    """Two labels conflict if these have nothing in common."""
    return frozenset(map(name_key, [*known_in(label, performers), *_players(label)]))


def _players(label: str) -> list[str]:
    return [player_of(_AROUND_NAME.sub("", name).strip()) for name in names_in(label)]


def chance_wrong(probability: float, performers: int) -> float:
    """By Bayes' rule, where a wrong label is as likely to name one performer as any other.

    >>> round(chance_wrong(0.5, 2), 6), chance_wrong(0, 2)
    (0.05, 1.0)
    """
    wrong = SLIPS * (1 - probability) / max(performers - 1, 1)
    return wrong / (wrong + (1 - SLIPS) * probability)


def audit(
    label: str, whole: Attribution, performers: Sequence[str], parts: Iterable[Attribution] = ()
) -> tuple[Audit, float]:
    """The finding and the attention. `parts` are the stretches of a mixed recording.

    Where the label is known, `whole` and `parts` must rank every performer.
    """
    if not whole.ranking:  # no piano was found
        found = Audit(finding="unsure", performer=None, probability=None, reason=" ".join(whole.reasons))
        return found, _attention(found, whole, len(performers))
    heard = f"It hears {whole.performer}, with {whole.confidence} confidence." if whole.performer else ""
    if not (known := known_in(label, performers)):
        reason = f'The model does not know "{label}". {heard or "It names nobody else."}'
        found = Audit(finding="unknown", performer=None, probability=None, reason=reason)
        return found, _attention(found, whole, len(performers))

    place, own = next((n, ranked) for n, ranked in enumerate(whole.ranking, 1) if ranked.performer in known)
    first = whole.ranking[0]
    standing = f"{own.performer} is number {place} of {len(performers)}, at {_percent(own.probability)}."
    finding: Finding
    if whole.mixed and (best := _ruled_out_of_all(known, whole, parts)):
        own, finding = best, "doubts"
        fit = f"{own.performer} fits no part of this recording, with {_percent(own.probability)} at best."
        reason = " ".join([fit, *whole.reasons])
    elif whole.mixed or not _can_be_judged(whole):
        finding, reason = "unsure", " ".join(whole.reasons)
    elif place == 1 and (whole.performer or own.probability >= 0.5):
        finding, reason = "agrees", f"{own.performer} fits best, at {_percent(own.probability)}."
    elif _unlikely(own.probability, len(performers)):
        finding = "doubts"
        reason = f"{standing} {heard or f'The nearest is {first.performer}, but too far to name.'}"
    else:
        finding = "unsure"
        reason = f"{standing} That neither confirms the label nor rules it out. {heard}".strip()
    found = Audit(finding=finding, performer=own.performer, probability=own.probability, reason=reason)
    return found, _attention(found, whole, len(performers))


def _attention(found: Audit, whole: Attribution, performers: int) -> float:
    if not whole.ranking:
        return UNHEARD
    if found.probability is None:
        return 0.15 + 0.55 * whole.certainty  # a sure answer may mean a wrong label, or only a misspelt one
    if found.finding == "agrees":
        return 0.1 * (1 - whole.certainty)
    wrong = chance_wrong(found.probability, performers)
    if found.finding == "doubts":
        return 0.7 + 0.25 * wrong + 0.05 * whole.certainty
    if whole.mixed:
        return 0.65
    return 0.4 + 0.2 * min(wrong / SLIPS, 1) * _can_be_judged(whole)


def recalled_attention(item: Item, performers: int) -> float:
    """From what a row has stored, leaving out its matches with other rows."""
    if item.audit and item.attribution:
        return _attention(item.audit, item.attribution, performers)
    return plain_attention(item)


def _ruled_out_of_all(
    known: Sequence[str], whole: Attribution, parts: Iterable[Attribution]
) -> Ranked | None:
    """The label's best standing in any part, if every part speaks against it."""
    standings = []
    for part in parts:
        own = next(ranked for ranked in part.ranking if ranked.performer in known)
        plays = any(segment.performer in known for segment in (*whole.segments, *part.segments))
        if plays or not (part.mixed or _can_be_judged(part)):
            return None
        if not _unlikely(own.probability, len(part.ranking)):
            return None
        standings.append(own)
    return max(standings, key=lambda ranked: ranked.probability, default=None)


def _can_be_judged(answer: Attribution) -> bool:
    return answer.certainty > 0 and not too_short(answer.input.notes, answer.input.seconds)


def _unlikely(probability: float, performers: int) -> bool:
    return chance_wrong(probability, performers) > SLIPS and probability < UNLIKELY


def plain_attention(item: Item) -> float:
    """For a row with no audit. Of the unlabelled, the surest suggestions come first."""
    if item.attribution and item.attribution.ranking:
        return 0.15 + 0.2 * item.attribution.certainty
    return 0.0 if item.status == "waiting" else UNHEARD


def _percent(probability: float) -> str:
    return f"{probability:.1%}" if probability >= 0.001 else "under 0.1%"
