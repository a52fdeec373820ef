"""Telling that two charts have the same changes, from fingerprints that do not hold the changes.

A chorus becomes an outline: the plain tones of its chords, half a bar at a time. A fingerprint keeps only
which side of some random planes the outline lies on. The share of bits in which two fingerprints differ
is then the angle between their outlines (Charikar's SimHash).
"""

import hashlib
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats
from pianoprint.charts.changes import SILENCE
from pianoprint.charts.chart import Bar, Chart

BITS = 512
SLOTS = 64
CHORUS = 32  # bars. A shorter tune goes round again, and a tag or coda past them is not heard.
LONG_METRE = 56  # bars, from which a tune is taken as a chorus written at twice the length
FEWEST_BARS = 8  # a turnaround belongs to no one tune
SAME_CHANGES = 0.74
SAME_TUNE = 0.4  # enough where the titles agree too: two books' changes for one tune differ widely

_PRELUDES = {"intro", "verse"}
_THIRDS, _DOMINANT = 1 << 3 | 1 << 4, 1 << 4 | 1 << 10
_ROTATIONS = (np.arange(12) - np.arange(12)[:, None]) % 12

Prints = NDArray[np.uint64]


def fingerprint(chart: Chart) -> Prints:
    """Shape (BITS / 64,), in the chart's own key. All zero where the chart says too little."""
    bars = _chorus(chart)
    if len(bars) < FEWEST_BARS:
        return np.zeros(BITS // 64, np.uint64)
    span = 2 * CHORUS if len(bars) >= LONG_METRE else CHORUS
    outline = _outline(_tones(bars[:span]), span)
    return _hashed(outline[None]).ravel()


def resemblance(chart: Chart, prints: Prints) -> Floats:
    """The cosine between the chart's changes and each fingerprint's, in the key that fits best."""
    bars = _chorus(chart)
    if len(bars) < FEWEST_BARS:
        return np.zeros(len(prints), np.float32)
    whole = _tones(bars)
    # The other book may write the chorus out twice, or at twice the length.
    outlines = (
        _outline(_tones(bars[:CHORUS]) if len(bars) > CHORUS else whole, CHORUS),
        _outline(whole, 2 * CHORUS),
    )
    asked = _hashed(np.concatenate([outline[:, _ROTATIONS].swapaxes(0, 1) for outline in outlines]))
    differing = np.zeros((len(asked), len(prints)), np.uint16)
    for ours, theirs in zip(asked.T, prints.T, strict=True):
        differing += np.bitwise_count(ours[:, None] ^ theirs)
    cosines: Floats = np.cos(differing.min(axis=0) * (np.pi / BITS)).astype(np.float32)
    return cosines * (prints.any(axis=1) & asked.any())


def _chorus(chart: Chart) -> list[Bar]:
    """From the first bar of the tune proper: one book prints an introduction or pickup, and another not."""
    marked = [(at, bar.section.lower()) for at, bar in enumerate(chart.bars) if bar.section]
    start = next((at for at, section in marked if section not in _PRELUDES), 0)
    if marked and marked[0][1] not in _PRELUDES and start > 2:
        start = 0  # the opening section merely lacks its letter
    return list(chart.bars[start : start + 2 * CHORUS])


@lru_cache(maxsize=4096)
def _plain_tones(root: int, tones: int) -> Floats:
    """Root, third, fifth and seventh. Extensions are left out, since no two books agree on them."""
    weights = np.zeros(12, np.float32)
    weights[0] = 3 if tones else 0
    for weight, choices in ((2, (4, 3, 5)), (1, (7, 6, 8)), (1, (10,))):
        if interval := next((each for each in choices if tones >> each & 1), None):
            weights[interval] = weight
    return np.roll(weights, root)


@lru_cache(maxsize=4096)
def _heard(chord: tuple[int, int], following: tuple[int, int]) -> Floats:
    """The ii of a ii-V is half its V, since any dominant may be played as the pair. Each is (root, tones)."""
    leads = (
        chord[1] & _THIRDS == 1 << 3
        and following[1] & _DOMINANT == _DOMINANT
        and (following[0] - chord[0]) % 12 == 5
    )
    return _plain_tones(*chord) + _plain_tones(*(following if leads else chord))


def _tones(bars: Sequence[Bar]) -> Floats:
    """Shape (quarters of a bar, 12). Whole numbers, so that their sums are exact in every key."""
    sounding, beats = SILENCE, []
    for bar in bars:
        beat, chords, taken = bar.metre[0] / bar.metre[1], bar.chords, 0
        for quarter in range(4):
            while taken < len(chords) and chords[taken][0] <= quarter * beat:
                sounding = chords[taken][1] or sounding
                taken += 1
            beats.append((sounding.root, sounding.tones))
    runs = [(chord, len(list(held))) for chord, held in groupby(beats)]
    changes = [chord for chord, _ in runs]
    heard = [_heard(*pair) for pair in pairwise([*changes, changes[-1]])]
    return np.repeat(heard, [length for _, length in runs], axis=0)


def _outline(tones: Floats, span: int) -> Floats:
    """Shape (SLOTS, 12), over `span` bars."""
    slots = np.resize(tones, (4 * span, 12)).reshape(SLOTS, -1, 12).sum(axis=1)
    # Blurred, because books often place a change half a bar apart.
    slots = 2 * slots + np.roll(slots, 1, axis=0) + np.roll(slots, -1, axis=0)
    # Any two tunes in one key share its scale, so only the departures from the average count.
    slots = slots - np.round(slots.mean(axis=1, keepdims=True))
    outline: Floats = slots - np.round(slots.mean(axis=0))
    return outline


@cache
def _planes() -> Floats:
    # From a hash, since NumPy does not promise the same random numbers in its next release.
    stream = hashlib.shake_128(b"pianoprint changes").digest(SLOTS * 12 * BITS // 8)
    return np.unpackbits(np.frombuffer(stream, np.uint8)).reshape(-1, BITS).astype(np.float32) * 2 - 1


def _hashed(outlines: Floats) -> Prints:
    return np.packbits(outlines.reshape(len(outlines), -1) @ _planes() > 0, axis=1).view("<u8")
