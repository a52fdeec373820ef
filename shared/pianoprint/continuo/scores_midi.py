"""The bass line of a score that was saved as MIDI, where tracks and channels stand for staves."""

import numpy as np

from pianoprint.continuo.take import BassLine
from pianoprint.limits import Limits
from pianoprint.performance.clock import Clock
from pianoprint.performance.events import decode_midi
from pianoprint.performance.midi import read_midi
from pianoprint.performance.pairing import NEVER, pair_notes
from pianoprint.performance.parts import DRUM_CHANNEL

_TOGETHER = 1 / 20  # quarter notes: less than a sixty-fourth


def midi_bass(data: bytes, limits: Limits) -> BassLine:
    """The notes are named n1, n2 and so on."""
    read_midi(data, limits=limits)  # for its refusals: it keeps neither beats nor parts
    events, _, container, _ = decode_midi(data, limits)
    strikes, release = pair_notes(events)
    # With no tempo events the clock runs at two quarter notes a second.
    clock = Clock(container.division, np.zeros(0, dtype=np.int64), [])
    beat = 2 * clock.seconds(strikes.tick)
    end = np.where(release == NEVER, beat + 1, 2 * clock.seconds(release))
    pitch = strikes.first.astype(np.int64)

    _, part = np.unique(strikes.track * 16 + strikes.channel, return_inverse=True)
    sizes = np.bincount(part)
    drums = np.bincount(part, strikes.channel == DRUM_CHANNEL) > 0
    # A few low notes, such as a drone or a count-in, are no bass line.
    slight = sizes < sizes[~drums].max(initial=0) / 20
    height = np.bincount(part, pitch) / sizes + 128 * slight + 256 * drums
    notes = np.flatnonzero(part == height.argmin())
    notes = notes[np.argsort(beat[notes], kind="stable")]
    chord = np.cumsum(np.diff(beat[notes], prepend=-1) > _TOGETHER)
    notes = notes[np.lexsort((pitch[notes], chord))][np.diff(chord, prepend=0) > 0]

    if np.count_nonzero(~drums) == 1:
        # Both hands may share the part, so what moves above a held note is not the bass.
        kept = [notes[0]]
        for note in notes[1:]:
            if pitch[note] <= pitch[kept[-1]] or end[kept[-1]] < (beat[note] + end[note]) / 2:
                kept.append(note)
        notes = np.array(kept)
    return BassLine(
        ids=tuple(f"n{number}" for number in range(1, len(notes) + 1)),
        beat=beat[notes],
        length=(end - beat)[notes],
        pitch=pitch[notes],
        bar=("",) * len(notes),
    )
