"""Finds where the player changes on a tape."""

from itertools import pairwise

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.hearing import Hearing
from pianoprint.attribution.model import PerformerModel
from pianoprint.attribution.verdict import Verdict, judge

Stretches = list[tuple[slice, Verdict]]

# In nats. One segment can count only so much against a performer, so that an odd half minute never makes a
# change.
CHANGE_COST = 9.0
WORST_SEGMENT = -5.0
LONG_STRETCH = 4  # segments: enough to say that the player has changed without saying to whom
RULED_OUT = 0.01  # the probability of one stretch's player in another stretch


def stretches(log_probabilities: Floats) -> list[slice]:
    """Split segments, of shape (segments, performers), into the runs that one player each explains best.

    >>> first, second = np.log([[0.99, 0.01]] * 4), np.log([[0.01, 0.99]] * 3)
    >>> stretches(np.vstack((first, second)))
    [slice(0, 4, None), slice(4, 7, None)]
    """
    fit = np.maximum(log_probabilities - log_probabilities.max(axis=1, keepdims=True), WORST_SEGMENT)
    best, began = np.zeros(fit.shape[1]), np.zeros(fit.shape[1], np.int64)
    start_of_best = []  # for each segment, where the last run of the best path that ends there began
    for segment, row in enumerate(fit):
        changed = best.max() - CHANGE_COST
        began[best < changed] = segment
        best = np.maximum(best, changed) + row
        start_of_best.append(int(began[best.argmax()]))
    edges = [len(fit)]
    while edges[-1]:
        edges.append(start_of_best[edges[-1] - 1])
    return [slice(*pair) for pair in pairwise(reversed(edges))]


def players_of(
    model: PerformerModel, hearing: Hearing, log_probabilities: Floats, shortlist: Ints
) -> Stretches:
    """Each player's stretch of a mixed tape, or nothing where one player explains it all."""
    spans = stretches(log_probabilities)
    if len(spans) == 1:
        return []
    evidence, heard = hearing.together(spans)
    scored = model.scorer.score(evidence)
    open_verdicts = judge(model, *scored, heard, np.arange(len(model.performers)))
    surest = max(open_verdicts, key=lambda verdict: verdict.certainty)

    def someone_else(span: slice, verdict: Verdict) -> bool:
        chance = verdict.probabilities[verdict.order == surest.nearest].item()
        named, long = verdict.certainty >= model.calibration.medium, span.stop - span.start >= LONG_STRETCH
        return bool(chance < RULED_OUT and (named or long))

    # A stranger resembles one pianist and then another without being either, and that is no change of player.
    if surest.certainty < model.calibration.medium or not any(map(someone_else, spans, open_verdicts)):
        return []
    return list(zip(spans, judge(model, *scored, heard, shortlist), strict=True))


def mixed_reason(model: PerformerModel, hearing: Hearing, players: Stretches) -> str:
    parts = []
    for span, verdict in players[:6]:
        known = verdict.certainty >= model.calibration.low
        name = model.performers[verdict.order[0]] if known else "someone else"
        parts.append(f"{name} from {hearing.start[span.start]:.0f} s")
    more = ", and more" if len(players) > len(parts) else ""
    return f"Mixed: the player changes ({', '.join(parts)}{more}). Attribute each part with start and end."
