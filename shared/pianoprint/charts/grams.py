"""What a chart is made of: short progressions, and a profile of habits. Neither reads the sections."""

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.charts.changes import DOMINANT, FAMILIES, Changes
from pianoprint.charts.chart import Key

Codes = Ints
KIND_SHIFT = 56  # a gram's code has its kind above this bit
# In the order of `kinds` in `grams`. Grams that keep a chord's colour or length tell most.
KIND_WEIGHTS = np.array([1, 1, 1, 1, 0.4, 1, 1, 1, 1, 1, 2, 2, 2, 1, 2, 0.4, 0.4, 0.4, 0.4, 1, 1])
KIND_WEIGHTS /= KIND_WEIGHTS.sum()
_MAJOR_SCALE, _MINOR_SCALE = (0, 2, 4, 5, 7, 9, 11), (0, 2, 3, 5, 7, 8, 10, 11)
_LENGTHS = (8, 12, 16, 20, 24, 28, 32, 36, 40, 48, 64)


def _runs(first: Ints, later: Ints, size: int, longest: int) -> list[Ints]:
    """Codes for each run of 1 to `longest` chords. `later` describes those after the first, below `size`."""
    runs = [first]
    for ahead in range(1, longest):
        runs.append(runs[-1][:-1] * size + later[ahead:])
    return runs


def grams(changes: Changes, key: Key) -> tuple[Codes, Ints]:
    """Each gram's code, in order, and its count. The key's tonic is counted from the first chord's root."""
    family, step, held = changes.family, changes.step, changes.length_class
    degree = (changes.root - key.tonic) % 12
    numeral, move = degree * FAMILIES + family, step * FAMILIES + family
    colour = changes.tones * 12 + changes.bass
    beat = (changes.start % 2 * 4).astype(np.int64)
    downbeats = numeral[changes.sounding_at(np.arange(float(changes.bars)))]
    bar = np.arange(changes.bars)
    kinds = [
        *_runs(numeral + 84 * key.minor, numeral, 84, 4),
        *_runs(family, move, 84, 4),
        *_runs(colour, colour * 12 + step, 1 << 20, 2),
        colour * 12 + degree,
        *_runs(numeral * 5 + held, numeral * 5 + held, 420, 2),
        *_runs(family * 5 + held, move * 5 + held, 420, 2),
        *_runs(held * 8 + beat, held, 5, 4)[1::2],
        *_runs(step, step, 12, 3)[1:],
        downbeats * 8 + bar % 8,
        np.concatenate([downbeats[:8] * 16 + bar[:8], downbeats[::-1][:4] * 16 + 8 + bar[:4]]),
    ]
    return np.unique(
        np.concatenate([codes + (kind << KIND_SHIFT) for kind, codes in enumerate(kinds)]), return_counts=True
    )


def profile(changes: Changes, key: Key) -> Floats:
    """Shares and flags, each from 0 to about 1."""
    share = changes.length / changes.length.sum()
    count, family, bars = len(share), changes.family, changes.bars
    degree = (changes.root - key.tonic) % 12
    pitches = np.roll(changes.pitches, -key.tonic, axis=1)
    outside = np.delete(pitches, _MINOR_SCALE if key.minor else _MAJOR_SCALE, axis=1).sum(axis=1)
    common = (pitches * np.roll(pitches, 1, axis=0)).sum(axis=1)
    dominant = family == DOMINANT
    resolves = np.roll(changes.step, -1) == 5
    shares = [
        np.bincount(family, share, FAMILIES),
        np.bincount(degree, share, 12),
        np.bincount(changes.step, minlength=12) / count,
        np.bincount(changes.length_class, share, 5),
        np.bincount(np.minimum(outside, 3), share, 4),
        np.bincount(np.minimum(common, 4), minlength=5) / count,
        np.bincount(np.clip(changes.notes.sum(axis=1), 3, 6) - 3, share, 4),
        share @ changes.notes,
        share @ pitches,
        [
            share @ (changes.bass > 0),
            (dominant & resolves).mean(),
            (dominant & ~resolves).mean(),
            (family == np.roll(family, 1)).mean(),
            len(np.unique(changes.root)) / 12,
            len(np.unique(changes.root * FAMILIES + family)) / 40,
            len(np.unique(changes.tones)) / 20,
            min(count / bars / 3, 1),
            min(bars / 128, 1),
        ],
    ]
    flags = [key.minor, changes.beats == 3, changes.beats > 4, degree[0] == 0, bars % 4 > 0, bars % 8 > 0]
    return np.concatenate([np.sqrt(np.concatenate(shares)), flags, outline(changes)])


def outline(changes: Changes) -> Floats:
    """The length, and which stretches come again: what a listener has of the form."""
    bars = changes.bars
    heard = (changes.root * FAMILIES + changes.family)[changes.sounding_at(np.arange(0, bars, 0.5))]
    echoes = [
        (heard[lag:] == heard[:-lag]).mean() if lag < len(heard) else 0 for lag in (2, 4, 8, 16, 24, 32)
    ]
    span = max(len(heard) // 6, 1)
    starts = [quarter * bars // 4 * 2 for quarter in range(4)]
    quarters = [np.take(heard, np.arange(at, at + span), mode="wrap") for at in starts]
    alike = [(quarters[a] == quarters[b]).mean() for a in range(4) for b in range(a)]
    opening = np.take(heard, np.arange(8), mode="wrap")
    returns = [
        (heard[at : at + 8] == opening).mean() if at + 8 <= len(heard) else 0 for at in (16, 32, 48, 64)
    ]
    return np.array([*echoes, *alike, *returns, *(bars == length for length in _LENGTHS)], dtype=float)
