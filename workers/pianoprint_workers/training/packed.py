"""A corpus packed into one file of about three bytes a note, so that training needs no MIDI reader."""

import json
from collections.abc import Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.performance.notes import Performance

FORMAT_VERSION = 1
TICK = 0.004  # seconds: finer than a transcriber's frame, and a whole fraction of the 100 ms grid
LONGEST = 5.0  # seconds: the cleanup's limit on a note
ARRAYS = ("bounds", "gap", "length", "pitch", "velocity")


@dataclass(frozen=True)
class Take:
    """One MIDI file. Two transcriptions of one recording are two takes with the same `recording`."""

    recording: str
    performer: str
    album: str = ""
    context: str = ""
    split: str = "train"
    coarse: bool = False  # on a 100 ms grid, so it says nothing of touch
    second: bool = False  # the recording's other transcription


@dataclass(frozen=True)
class PackedCorpus:
    """Every take's notes end to end; take `i` is `bounds[i]:bounds[i + 1]`."""

    takes: list[Take]
    bounds: Ints
    gap: NDArray[np.uint16]  # ticks since the previous onset
    length: NDArray[np.uint8]  # on a square-root scale, so that short notes keep their detail
    pitch: NDArray[np.uint8]
    velocity: NDArray[np.uint8]

    @classmethod
    def pack(cls, corpus: Iterable[tuple[Take, Performance]]) -> Self:
        takes, columns = [], []
        for take, notes in corpus:
            ticks = np.rint((notes.onset - notes.onset[0]) / TICK)
            length = np.sqrt(np.minimum(notes.offset - notes.onset, LONGEST) / LONGEST)
            takes.append(take)
            columns.append(
                (
                    np.minimum(np.diff(ticks, prepend=0), 65535).astype(np.uint16),
                    np.rint(255 * length).astype(np.uint8),
                    notes.pitch.astype(np.uint8),
                    notes.velocity.astype(np.uint8),
                )
            )
        bounds = np.cumsum([0, *(len(column[0]) for column in columns)])
        return cls(takes, bounds, *(np.concatenate(parts) for parts in zip(*columns, strict=True)))

    def save(self, path: Path) -> None:
        header = json.dumps(
            {"format_version": FORMAT_VERSION, "takes": [asdict(take) for take in self.takes]}
        )
        arrays = {name: getattr(self, name) for name in ARRAYS}
        np.savez_compressed(path, header=np.frombuffer(header.encode(), np.uint8), **arrays)

    @classmethod
    def load(cls, path: Path) -> Self:
        with np.load(path) as file:
            header = json.loads(file["header"].tobytes())
            if header["format_version"] != FORMAT_VERSION:
                raise ValueError(
                    f"{path} is a packed corpus of format {header['format_version']}. Pack it again."
                )
            return cls([Take(**take) for take in header["takes"]], *(file[name] for name in ARRAYS))

    def columns(self, span: slice = slice(None)) -> NDArray[np.float32]:
        """Rows of (seconds since the previous onset, duration, pitch, velocity)."""
        duration = (self.length[span] / np.float32(255)) ** 2 * LONGEST
        parts = (self.gap[span] * np.float32(TICK), duration, self.pitch[span], self.velocity[span])
        return np.stack(parts, axis=1, dtype=np.float32)

    def performance(self, index: int) -> Performance:
        span = slice(self.bounds[index], self.bounds[index + 1])
        onset = np.cumsum(self.gap[span], dtype=np.int64) * TICK
        _, duration, pitch, velocity = self.columns(span).T
        return Performance.from_rows(np.column_stack((onset, onset + duration, pitch, velocity)))
