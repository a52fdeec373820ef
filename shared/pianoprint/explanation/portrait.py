"""One performer's profile."""

import numpy as np

from pianoprint.attribution.model import PerformerModel
from pianoprint.explanation.mapping import map_performers
from pianoprint.explanation.profile import Distinction, Profile
from pianoprint.explanation.shapes import favoured_and_avoided
from pianoprint.names import find_performers
from pianoprint.scorers.multi_input import DOMAINS

MOST_SHAPES = 8


def profile_of(model: PerformerModel, performer: str) -> Profile:
    [who] = find_performers([performer], model.performers, model=model.name)
    patterns, chords = (
        favoured_and_avoided(model.usage, who, voicing=voicing, most=MOST_SHAPES) for voicing in (False, True)
    )
    mapped = map_performers(model)
    return Profile(
        model=mapped.model,
        performer=mapped.performers[who],
        typical_patterns=patterns[0],
        avoided_patterns=patterns[1],
        typical_voicings=chords[0],
        avoided_voicings=chords[1],
        domains={domain: _distinction(model, who, place) for place, domain in enumerate(DOMAINS)},
    )


def _distinction(model: PerformerModel, who: int, place: int) -> Distinction:
    domain, name = DOMAINS[place], model.performers[who]
    if not model.companions:
        sentence = f"This model has no classifier for {domain} alone."
        return Distinction(accuracy=None, recordings=0, overall=None, sentence=sentence)
    tried, right = model.companions.tried[place], model.companions.right[place]
    overall = round(float(np.mean(right[tried > 0] / tried[tried > 0])), 3) if tried.any() else None
    if not tried[who]:
        sentence = f"Too few of {name}'s recordings have {domain} to try."
        return Distinction(accuracy=None, recordings=0, overall=overall, sentence=sentence)
    return Distinction(
        accuracy=round(float(right[who] / tried[who]), 3),
        recordings=int(tried[who]),
        overall=overall,
        sentence=f"{domain.capitalize()} alone names {name} in {right[who]} of {tried[who]} unheard "
        f"recording{'s' * int(tried[who] > 1)}. The average performer's share is {overall:.0%}.",
    )
