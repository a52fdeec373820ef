"""How often the default model calls a tape mixed, and how far it trusts classical playing."""

import argparse
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np
import symusic

from pianoprint import attribute
from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.settings import read_settings
from pianoprint.store.registry import Registry
from pianoprint_workers.shipped.cards import Reference

PAIRS = 150


def tape(parts: Sequence[Performance]) -> Performance:
    """The parts one after another, two seconds apart."""
    rows, end = [], 0.0
    for notes in parts:
        rows.append(notes.rows() + np.array([1, 1, 0, 0]) * (end + 2 - notes.onset[0]))
        end = rows[-1][:, 1].max()
    return Performance.from_rows(np.vstack(rows))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, nargs="?", default=Path("../shared/data"))
    data = parser.parse_args().data
    model = Registry(read_settings().home).load("default")
    solos = [
        (notes, entry.performer) for notes, entry in Reference(data).validation if entry.context == "solo"
    ]

    def answer(*parts: Performance) -> Attribution:
        return attribute_recording(Recording.of(tape(parts)), model)

    print(f"Single solos called mixed: {sum(answer(notes).mixed for notes, _ in solos)} of {len(solos)}")
    prolific = [name for name, count in Counter(name for _, name in solos).items() if count >= 3]
    mixed = sum(answer(*(notes for notes, who in solos if who == name)).mixed for name in prolific)
    print(f"Tapes of three or more solos by one pianist called mixed: {mixed} of {len(prolific)}")

    drawn = [(solos[a], solos[b]) for a, b in np.random.default_rng(0).integers(len(solos), size=(PAIRS, 2))]
    pairs = [(first, answer(first, second)) for (first, one), (second, other) in drawn if one != other]
    changes = [(first, found.segments) for first, found in pairs if found.mixed]
    misses = [
        abs(next(s.start for s in segments if s.performer != segments[0].performer) - first.seconds - 3)
        for first, segments in changes
    ]
    print(f"Tapes of two pianists called mixed: {len(misses)} of {len(pairs)}")
    print(f"Median distance from the true change: {median(misses):.0f} s")

    files = [entry.path for _, entry in Reference(data).validation][::3]
    before = [attribute(file) for file in files]
    for ticks in (96, 960):
        after = [attribute(symusic.Score(file).resample(ticks, min_dur=1).dumps_midi()) for file in files]  # type: ignore[attr-defined]
        both = list(zip(before, after, strict=True))
        names = sum(a.ranking[0].performer != b.ranking[0].performer for a, b in both)
        moved = sum(a.confidence != b.confidence for a, b in both)
        print(
            f"Saved at {ticks} ticks a beat, of {len(files)}: {names} change first name, {moved} change level"
        )

    takes = sorted((data / "continuo/vienna4x22/midi").glob("*.mid"))
    levels = Counter(answer(read_recording(take.read_bytes()).struck).confidence for take in takes)
    print(f"Confidence for {len(takes)} classical performances: {dict(levels)}")


if __name__ == "__main__":
    main()
