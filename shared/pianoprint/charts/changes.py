"""A chart as arrays, one row for each change of chord. Everything that the model hears comes through here.

Roots are counted from the first chord's, so every transposition of a chart gives the very same arrays.
Times are in bars, so it does not matter whether a chart is written in 2/2 or 4/4.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from pianoprint.arrays import Floats, Ints
from pianoprint.charts.chart import Chart, Chord

FAMILIES = 7
MAJOR, MINOR_SEVENTH, MINOR, DOMINANT, HALF_DIMINISHED, DIMINISHED, SUSPENDED = range(FAMILIES)
OPENING_BARS, CLOSING_BARS = 384, 128  # of a longer chart, the middle is not heard
SILENCE = Chord(0, "", 0)


def _family(tones: int) -> int:
    minor_third, major_third, flat_fifth, fifth, seventh = (tones >> note & 1 for note in (3, 4, 6, 7, 10))
    if major_third:
        return DOMINANT if seventh or not (fifth or tones >> 11) else MAJOR
    if not minor_third:
        return SUSPENDED
    if flat_fifth and not fifth:
        return HALF_DIMINISHED if seventh else DIMINISHED
    return MINOR_SEVENTH if seventh else MINOR


FAMILY = np.array([_family(tones) for tones in range(1 << 12)])


@dataclass(frozen=True)
class Changes:
    first_root: int  # the pitch class that `root` is counted from
    root: Ints
    tones: Ints
    bass: Ints  # semitones above the root
    start: Floats
    length: Floats
    opens: Ints  # 1 where a section begins while the chord sounds
    bars: int
    beats: int  # in the commonest bar, with 2/2 as 4

    @classmethod
    def of(cls, chart: Chart) -> Self:
        bars = chart.bars
        if len(bars) > OPENING_BARS + CLOSING_BARS:
            bars = bars[:OPENING_BARS] + bars[-CLOSING_BARS:]
        chords: list[Chord | None] = []
        starts: list[float] = []
        opens: list[int] = []
        quarters = [4 * bar.metre[0] / bar.metre[1] for bar in bars]
        for number, bar in enumerate(bars):
            for at, chord in bar.chords:
                if not chords or chord != chords[-1]:
                    chords.append(chord)
                    starts.append(number + min(at / quarters[number], 0.99))
                    opens.append(0)
                if bar.section and not at:
                    opens[-1] = 1
        if not any(chords):
            chords, starts, opens = [SILENCE], [0.0], [0]
        sounding = np.array([chord is not None for chord in chords])
        rows = [(c.root, c.tones, c.root if c.bass is None else c.bass) for c in chords if c]
        root, tones, bass = np.array(rows, dtype=np.int64).T
        count = max(len(bars), 1)
        return cls(
            first_root=int(root[0]),
            root=(root - root[0]) % 12,
            tones=tones,
            bass=(bass - root) % 12,
            start=np.array(starts)[sounding],
            length=np.maximum(np.diff([*starts, count]), 0.01)[sounding],
            opens=np.array(opens)[sounding],
            bars=count,
            beats=round(sorted(quarters)[len(quarters) // 2]) if quarters else 4,
        )

    @cached_property
    def family(self) -> Ints:
        return np.asarray(FAMILY[self.tones])

    @cached_property
    def step(self) -> Ints:
        """Semitones up from the root before. A chorus goes round, so the last chord leads to the first."""
        return (self.root - np.roll(self.root, 1)) % 12

    @cached_property
    def notes(self) -> Ints:
        """(changes, 12): 1 for each note of the chord, counted from its root."""
        return self.tones[:, None] >> np.arange(12) & 1

    @cached_property
    def pitches(self) -> Ints:
        """The same, counted as `root` is."""
        return self.tones[:, None] >> (np.arange(12) - self.root[:, None]) % 12 & 1

    @cached_property
    def length_class(self) -> Ints:
        """0 to 4: about a beat, half a bar, a bar, two bars, and longer."""
        return np.searchsorted([0.3, 0.8, 1.3, 2.3], self.length)

    def sounding_at(self, times: Floats) -> Ints:
        return np.maximum(np.searchsorted(self.start, times, side="right") - 1, 0)

    def overlap(self, first: float, last: float) -> Floats:
        """How long each chord sounds between two times."""
        ends = np.minimum(self.start + self.length, last)
        return np.asarray(np.maximum(ends - np.maximum(self.start, first), 0))
