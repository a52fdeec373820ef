"""Finding where the piano plays: a cheap survey before the transcriber runs, and a check of its notes after.

The weights are made by `python -m pianoprint_workers.shipped.listening`.
"""

from itertools import groupby
from pathlib import Path

import numpy as np
from scipy import ndimage, special

from pianoprint.arrays import Floats, Ints
from pianoprint.audio.classifiers import logits, weights_at
from pianoprint.audio.formats import RATE
from pianoprint.audio.piano_cues import STEP_SECONDS, cues_of, decimated, spectrum_of
from pianoprint.audio.piano_notes import evidence_of
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import Sound, Stretch

WEIGHTS = Path(__file__).parents[1] / "shipped" / "sounds.npz"
KINDS: tuple[Sound, ...] = ("piano", "speech", "applause", "silence", "other")
PIANO, SILENCE, OTHER = KINDS.index("piano"), KINDS.index("silence"), KINDS.index("other")
_CONTEXTS = (2, 5, 15)  # steps: the short ones place a boundary, and the long one knows the instrument
_LONGEST_PAUSE = 4  # seconds of silence that still belong to the playing
# These three are natural logarithms of odds.
_SUREST = 4.0  # no one step counts for more
_CHANGE = 7.0  # the price of a boundary, so that a stretch lasts some seconds
_DOUBT = 1.0  # music that is this much likelier to be something else is still transcribed


def survey(samples: Floats) -> list[Stretch]:
    """What is heard where in mono audio at `RATE`. The stretches cover it from end to end."""
    scores = log_chances(in_context(cues_of(spectrum_of(decimated(samples)))), weights_at(WEIGHTS))
    scores[:, OTHER] -= _DOUBT
    return _stretches(_with_pauses(_likeliest(scores, _CHANGE)), 0, len(samples) / RATE)


def confirm(samples: Floats, notes: Performance, stretches: list[Stretch]) -> list[Stretch]:
    """Turn "piano" into "other" where the notes say so. All times count from the first sample."""
    joined: list[Stretch] = []
    for stretch in stretches:
        for part in _confirmed(samples, notes, stretch) if stretch.kind == "piano" else [stretch]:
            goes_on = joined and (joined[-1].kind, joined[-1].end) == (part.kind, part.start)
            joined.append(joined.pop().model_copy(update={"end": part.end}) if goes_on else part)
    return joined


def _confirmed(samples: Floats, notes: Performance, stretch: Stretch) -> list[Stretch]:
    rows = notes.between(stretch.start - STEP_SECONDS, stretch.end).rows()
    if not len(rows):
        return [Stretch(start=stretch.start, end=stretch.end, kind="other")]
    rows[:, :2] = np.maximum(rows[:, :2] - stretch.start, 0)
    spectrum = spectrum_of(decimated(samples[round(stretch.start * RATE) : round(stretch.end * RATE)]))
    weights = weights_at(WEIGHTS)
    heard = log_chances(in_context(cues_of(spectrum)), weights)
    by_sound = np.logaddexp(heard[:, PIANO], heard[:, SILENCE]) - heard[:, OTHER]
    by_notes = evidence_of(spectrum, Performance.from_rows(rows)) @ weights["notes"] + weights["notes_bias"]
    odds = by_sound.clip(-_SUREST, _SUREST) + by_notes
    # A pianist who stops and starts within one stretch of music is rarer than a few doubtful bars.
    is_other = _likeliest(np.column_stack((odds, np.zeros_like(odds))), 2 * _CHANGE)
    return _stretches(np.where(is_other, OTHER, PIANO), stretch.start, stretch.end)


def in_context(cues: Floats) -> Floats:
    """Each step's cues, averaged over several spans around it."""
    return np.concatenate([ndimage.uniform_filter1d(cues, steps, axis=0) for steps in _CONTEXTS], axis=1)


def log_chances(cues: Floats, weights: dict[str, Floats]) -> Floats:
    """Shape (steps, KINDS), from cues in their context."""
    standardised = (cues - weights["mean"]) / weights["spread"]
    return np.asarray(special.log_softmax(logits(standardised, weights), axis=1))


def _likeliest(scores: Floats, change: float) -> Ints:
    """The column for each row that gives the highest sum, when each change of column costs `change`."""
    totals = np.maximum(scores - scores.max(axis=1, keepdims=True), -_SUREST)
    for step in range(1, len(totals)):
        totals[step] += np.maximum(totals[step - 1], totals[step - 1].max() - change)
    path = totals.argmax(axis=1)
    for step in reversed(range(len(totals) - 1)):
        if totals[step, path[step + 1]] >= totals[step].max() - change:
            path[step] = path[step + 1]
    return np.asarray(path)


def _runs(kinds: Ints) -> list[tuple[int, int, int]]:
    """Each run's kind, its first step, and the step after its last."""
    runs, first = [], 0
    for kind, run in groupby(kinds.tolist()):
        runs.append((kind, first, first := first + len(list(run))))
    return runs


def _with_pauses(kinds: Ints) -> Ints:
    for kind, first, after in _runs(kinds)[1:-1]:
        is_pause = kind == SILENCE and (after - first) * STEP_SECONDS <= _LONGEST_PAUSE
        if is_pause and kinds[first - 1] == kinds[after] == PIANO:
            kinds[first:after] = PIANO
    return kinds


def _stretches(kinds: Ints, start: float, end: float) -> list[Stretch]:
    return [
        Stretch(
            start=start + first * STEP_SECONDS,
            end=end if after == len(kinds) else start + after * STEP_SECONDS,
            kind=KINDS[kind],
        )
        for kind, first, after in _runs(kinds)
    ]
