"""Touch: how the keys go down and come up, whichever keys they are.

Each measure is taken at every bass note, and is NaN where the texture does not show it. A harpsichord
gives one velocity throughout, so its measures of loudness are constant and tell nobody apart.
"""

import warnings
from collections.abc import Sequence

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.continuo.pedals import Pedals
from pianoprint.continuo.take import Take

CHORD = 0.15  # seconds either side of the bass within which a note is struck with it, however spread
CHORD_SHARE = 0.4  # of the time to the next bass note, so that a fast passing note is no part of the chord
AUDIBLE = 0.01  # seconds: asynchronies count in proportion below this, and by their logarithm above it
SHORTEST = 0.01  # seconds
PEDAL_SAMPLES = 10_000  # one every 10 to 20 ms of a usual take
PEDAL_DELAYS = (-0.1, 0, 0.1, 0.2, 0.3)  # seconds after a bass note: a pedal change is over by the last
PERCENTILES = (10, 25, 50, 75, 90)
MEASURES = (
    *("melody lead", "melody lead over inner parts", "bass lead", "spread", "release spread"),
    *("bass articulation", "melody articulation", "inner articulation", "passing articulation"),
    *("bass overlap", "melody overlap", "tempo", "local tempo", "tempo change"),
    *("bass velocity", "melody velocity", "inner velocity", "passing velocity"),
    *("melody over bass", "melody over inner parts", "melody accent", "bass accent"),
)
FEATURES = tuple(f"{measure}, percentile {rank}" for measure in MEASURES for rank in PERCENTILES)


def touch_of(take: Take) -> Floats:
    """The FEATURES of a lone take. All are finite: a measure that the take never shows is 0."""
    return np.nan_to_num(_percentiles(touch_by_note(take)))


def touch_by_note(take: Take) -> Floats:
    """Shape (bass notes, MEASURES)."""
    notes, count = take.performance, len(take.bass)
    start, sounded = take.onset, np.flatnonzero(take.played >= 0)
    pace = np.full(count, np.nan)  # seconds a quarter note, up to the next bass note that was played
    pace[sounded[:-1]] = np.diff(start[sounded]) / np.maximum(np.diff(take.bass.beat[sounded]), 1e-3)
    pace[pace <= 0] = np.nan
    span = pace * np.diff(take.bass.beat, append=np.nan)

    upper = np.setdiff1d(np.flatnonzero(take.owner >= 0), take.played)
    owner = take.owner[upper]
    struck = np.abs(notes.onset[upper] - start[owner]) <= np.fmin(CHORD, CHORD_SHARE * span)[owner]
    chord = upper[struck][np.lexsort((notes.pitch[upper[struck]], owner[struck]))]
    highest = np.diff(take.owner[chord], append=-1) != 0
    parts = (take.played[sounded], chord[highest], chord[~highest], upper[~struck])

    def mean(values: Floats, part: Ints) -> Floats:
        sizes = np.bincount(take.owner[part], minlength=count)
        return np.bincount(take.owner[part], values[part], count) / np.where(sizes, sizes, np.nan)

    def spread(times: Floats) -> Floats:
        first, last = np.full(count, np.nan), np.full(count, np.nan)
        np.fmin.at(first, take.owner[chord], times[chord])
        np.fmax.at(last, take.owner[chord], times[chord])
        bass = mean(times, parts[0])
        return np.asarray(np.maximum(last, bass) - np.minimum(first, bass))

    def change(values: Floats) -> Floats:
        return np.diff(values, prepend=np.nan)

    held = np.log(np.maximum(notes.offset - notes.onset, SHORTEST))
    down, up, loud, length = (
        [mean(values, part) for part in parts]
        for values in (notes.onset, notes.offset, notes.velocity.astype(np.float64), held)
    )
    bass, melody, inner, _ = down
    overlaps = [up[part] - np.append(down[part][1:], np.nan) for part in (0, 1)]
    asynchronies = [bass - melody, inner - melody, inner - bass, spread(notes.onset), spread(notes.offset)]
    tempo = -np.log(pace)
    usual = np.nanmedian(tempo) if np.isfinite(tempo).any() else 0.0
    return np.column_stack(
        [
            *(np.arcsinh(seconds / AUDIBLE) for seconds in asynchronies),
            *(logarithm - np.log(np.maximum(span, SHORTEST)) for logarithm in length),
            *(np.arcsinh(seconds / AUDIBLE) for seconds in overlaps),
            *(tempo, tempo - usual, change(tempo)),
            *loud,
            *(loud[1] - loud[0], loud[1] - loud[2], change(loud[1]), change(loud[0])),
        ]
    )


def pedalling(take: Take, pedals: Pedals) -> Floats:
    """How deep the sustain pedal lies, how restless it is, how it moves about a bass note; the soft too."""
    moments = np.linspace(take.performance.onset[0], take.performance.onset[-1], PEDAL_SAMPLES)
    depth, struck = pedals.sustain.at(moments), take.onset[take.played >= 0]
    travel = np.abs(np.diff(depth)).sum() / max(moments[-1] - moments[0], SHORTEST)
    about = [pedals.sustain.at(struck + delay).mean() - depth.mean() for delay in PEDAL_DELAYS]
    return np.array(
        [*np.percentile(depth, PERCENTILES), depth.mean(), travel, *about, pedals.soft.at(moments).mean()]
    )


def touch_among(takes: Sequence[Take], pedals: Sequence[Pedals] = ()) -> Floats:
    """A row for each take of one piece, measured against the other takes. It begins with the FEATURES.

    The music dictates much of what happens at a note. So a take is also described by its departures from the
    usual at each note: their mean, their size, and whether it overdoes the usual shape or flattens it.
    Every column is then standardised. No label is read.
    """
    notes = np.stack([touch_by_note(take) for take in takes])
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", RuntimeWarning)  # a measure that no take shows
        usual = np.nanmedian(notes, axis=0)
        level = np.nanmean(notes - usual, axis=1)
        unrest = np.nanmean(np.abs(notes - usual - level[:, None]), axis=1)
        shape, shapes = usual - np.nanmean(usual, axis=0), notes - np.nanmean(notes, axis=1, keepdims=True)
        emphasis = np.nanmean(shapes * shape, axis=1) / (np.nanmean(shape**2, axis=0) + 1e-9)
        columns = [np.stack([_percentiles(take) for take in notes]), level, unrest, emphasis]
        if pedals:
            columns.append(np.stack([pedalling(*pair) for pair in zip(takes, pedals, strict=True)]))
        rows = np.column_stack(columns)
        deviation = np.nanstd(rows, axis=0)
        standard: Floats = (rows - np.nanmean(rows, axis=0)) / np.where(deviation > 1e-6, deviation, np.inf)
    return np.nan_to_num(standard)


def _percentiles(measures: Floats) -> Floats:
    shown = (column[np.isfinite(column)] for column in measures.T)
    unknown = np.full(len(PERCENTILES), np.nan)
    return np.concatenate([np.percentile(c, PERCENTILES) if len(c) else unknown for c in shown])
