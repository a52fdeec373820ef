"""Dry clips of single instruments. The notes are those of real solos, made playable on each."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.random import Generator

from pianoprint.arrays import Floats, Singles
from pianoprint.audio.piano_cues import RATE
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance
from pianoprint_workers.shipped.listening import synthetic
from pianoprint_workers.shipped.listening.sampler import DRUMS, Sampler

SECONDS = 12
LENGTH = SECONDS * RATE
# Of each hundred clips.
SHARES = {
    **{"piano": 27, "guitar": 12, "bars": 7, "keys": 5, "organ": 5, "strings": 6},
    **{"horn": 8, "singer": 6, "bass": 5, "drums": 5, "speech": 10, "applause": 4},
}
# General MIDI's programs, counted from 0, and the lowest and highest note.
_INSTRUMENTS: dict[str, tuple[Sequence[int], int, int]] = {
    "piano": ((0, 0, 0, 0, 1, 1, 3), 21, 108),
    "guitar": ((24, 24, 25, 25, 26, 26, 27, 28, 29, 30, 105), 40, 83),
    "bars": ((11, 11, 11, 11, 8, 9, 10, 12, 13, 14, 108, 114), 53, 89),
    "keys": ((4, 4, 5, 6, 7, 46, 45, 104, 107, 80, 81, 88, 98), 36, 90),
    "organ": ((16, 17, 18, 19, 20, 21, 23), 36, 91),
    "strings": ((40, 41, 42, 44, 48, 48, 49, 50, 52, 53, 60, 61, 89), 38, 88),
    "horn": ((22, 40, 53, 56, 57, 59, 64, 65, 66, 66, 67, 68, 71, 73), 50, 80),
    "singer": ((), 48, 72),
    "bass": ((32, 32, 32, 33, 34, 35, 36, 38, 43, 58), 28, 52),
}

Stems = dict[str, list[Singles]]


def make_stems(chance: Generator, data: Path, split: str, soundfonts: Sequence[Path], count: int) -> Stems:
    """About `count` clips at unit loudness, from the recordings of one split of `data`."""
    with (data / "recordings.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["split"], row["fidelity"]) == (split, "full")]
    words = [word for row in rows for word in row["title"].split() if word.isalpha()]
    samplers = [Sampler(path) for path in soundfonts]

    def stem(family: str) -> Floats:
        sampler = samplers[chance.integers(len(samplers))]
        if family == "speech":
            return synthetic.spoken(chance, list(chance.choice(words, 32)), LENGTH)
        if family == "applause":
            if chance.random() < 0.75:
                return synthetic.clapped(chance, LENGTH)
            return sampler.play(
                Performance.from_rows([0, SECONDS, int(chance.integers(54, 70)), 100]), 126, SECONDS
            )
        if family == "drums":
            return sampler.play(
                _beat(chance), int(chance.choice([0, 8, 32, 32, 40, 40])), SECONDS, bank=DRUMS
            )
        solo = read_midi((data / rows[chance.integers(len(rows))]["path"]).read_bytes()).performance
        notes = _arranged(chance, solo, family)
        if family == "singer":
            return synthetic.sung(chance, notes, LENGTH)
        if family in ("piano", "guitar", "bars") and chance.random() < 0.2:
            return synthetic.struck(chance, notes, LENGTH, family)
        wavers = family in ("horn", "strings", "organ") and chance.random() < 0.4
        program, shift = int(chance.choice(_INSTRUMENTS[family][0])), int(chance.integers(-3, 4))
        return sampler.play(notes, program, SECONDS, shift=shift, vibrato=wavers * int(chance.integers(70)))

    return {
        family: [at_level(stem(family), 0) for _ in range(max(1, count * share // 100))]
        for family, share in SHARES.items()
    }


def at_level(sound: Floats, decibels: float) -> Singles:
    return np.asarray(sound * (10 ** (decibels / 20) / (sound.std() + 1e-12)), dtype=np.float32)


def _arranged(chance: Generator, solo: Performance, family: str) -> Performance:
    if family == "bass":
        beat = chance.uniform(0.22, 0.8)
        onset = np.arange(0, SECONDS, beat)
        walk = 38 + np.cumsum(chance.integers(-4, 5, len(onset)))
        rows = np.column_stack((onset, onset + beat * chance.uniform(0.6, 1), walk, np.full(len(onset), 95)))
    else:
        rows = solo.rows()
        rows[:, :2] -= rows[chance.integers(len(rows) * 4 // 5 + 1), 0]
        rows[:, :2] *= chance.choice([0.8, 1, 1, 1, 1.4, 2, 3])
        rows = rows[(rows[:, 0] >= 0) & (rows[:, 0] < SECONDS)]
        rows[:, 3] = np.clip(rows[:, 3] + chance.uniform(-15, 35), 15, 127)
        style = chance.random()
        if family in ("horn", "singer") or style < 0.12:
            rows = _melody(rows, chance.uniform(0.2, 0.5) if family == "singer" else 0.1)
        elif style < 0.27:
            rows = _strummed(chance, rows)
        elif style < 0.6:
            pedal = chance.uniform(0.4, 2.5)
            rows[:, 1] = np.ceil(rows[:, 1] / pedal) * pedal
    _, lowest, highest = _INSTRUMENTS[family]
    rows[:, 2] += 12 * np.ceil(np.maximum(lowest - rows[:, 2], 0) / 12)
    rows[:, 2] -= 12 * np.ceil(np.maximum(rows[:, 2] - highest, 0) / 12)
    return Performance.from_rows(rows)


def _melody(rows: Floats, shortest: float) -> Floats:
    slot = rows[:, 0] // shortest
    order = np.lexsort((-rows[:, 2], slot))
    top = rows[order[np.unique(slot[order], return_index=True)[1]]]
    top[:, 1] = np.minimum(np.append(top[1:, 0], SECONDS), top[:, 0] + 2)
    return top


def _strummed(chance: Generator, rows: Floats) -> Floats:
    beat, spread = chance.uniform(0.25, 1.5), chance.choice([0.002, 0.015, 0.12])
    chords = []
    for start in np.arange(0, SECONDS, beat):
        chord = np.unique(rows[rows[:, 0] <= start - start % (3 * beat) + 1][-6:, 2])
        chords += [(start + i * spread, start + i * spread + beat, key, 80) for i, key in enumerate(chord)]
    return np.array(chords)


def _beat(chance: Generator) -> Performance:
    beat, is_swung = chance.uniform(0.22, 0.8), chance.random() < 0.7
    cymbal, busy = chance.choice([51, 59, 42, 40]), chance.uniform(0.1, 0.7)
    hits = []
    for count, start in enumerate(np.arange(0, SECONDS, beat)):
        between = start + beat * (0.66 if is_swung else 0.5)
        hits += [(start, cymbal), (between, cymbal), (start, ((36, 38), (cymbal, 44))[is_swung][count % 2])]
        hits += [(between, chance.choice([36, 37, 38, 38, 41, 45, 48, 49]))] * (chance.random() < busy)
    rows = [(time, time + 0.1, key, chance.integers(45, 110)) for time, key in hits]
    return Performance.from_rows(np.array(rows))
