"""Cutting sound into the windows that the network hears, and joining their notes."""

from collections.abc import Iterable, Iterator

import numpy as np

from pianoprint.arrays import Singles
from pianoprint.audio.formats import RATE
from pianoprint.audio.network.intervals import Note
from pianoprint.audio.network.spectrum import HOP
from pianoprint.performance.notes import Performance

WINDOW = 690 * HOP  # 16 s, exactly as in training: two frames fewer, and the network misses half the notes
OVERLAP = 48 * HOP  # 1.1 s
MARGIN = 8 * HOP  # of silence at the start, so that the first note is heard whole
SAME_STRIKE = 0.05  # seconds between two windows' times for one note
SHORTEST_NOTE = 0.001


def cut(blocks: Iterable[Singles]) -> Iterator[tuple[float, Singles]]:
    """Each window with the time of its start. How the sound is divided into `blocks` makes no difference."""
    start, held = -MARGIN, np.zeros(MARGIN, np.float32)
    for block in blocks:
        held = np.concatenate((held, block), dtype=np.float32)
        while len(held) > WINDOW:
            yield start / RATE, held[:WINDOW]
            start, held = start + WINDOW - OVERLAP, held[WINDOW - OVERLAP :]
    yield start / RATE, np.pad(held, (0, WINDOW - len(held)))


def join(windows: Iterable[tuple[float, list[Note]]]) -> Performance:
    """Join each window's (start, notes). A window is trusted up to the middle of its overlap."""
    keys: dict[int, list[Note]] = {}
    for start, notes in windows:
        seam = start + OVERLAP / RATE / 2 if start > 0 else -np.inf
        for played in keys.values():
            while played and played[-1].onset > seam + SAME_STRIKE:
                played.pop()
        earlier = {pitch: played[-1] for pitch, played in keys.items() if played}
        for note in notes:
            onset, offset = start + note.onset, start + note.offset
            played, last = keys.setdefault(note.pitch, []), earlier.get(note.pitch)
            if (
                note.struck
                and onset >= seam - SAME_STRIKE
                and not (last and onset < last.onset + SAME_STRIKE)
            ):
                played.append(note._replace(onset=onset, offset=offset))
            elif last and last is played[-1] and min(last.offset, offset) > seam:
                played[-1] = last._replace(offset=offset)
    return Performance.from_rows([row for played in keys.values() for row in _one_at_a_time(played)])


def _one_at_a_time(played: list[Note]) -> Iterator[tuple[float, float, int, int]]:
    """A key is released before it is struck again."""
    for index, note in enumerate(played, 1):
        onset = max(note.onset, 0)
        again = played[index].onset if index < len(played) else np.inf
        if note.offset > 0 and again >= onset + SHORTEST_NOTE:
            yield onset, min(max(note.offset, onset + SHORTEST_NOTE), again), note.pitch, note.velocity
