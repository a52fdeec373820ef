"""What the families share in trying out a model."""

from collections.abc import Sequence

import numpy as np

from pianoprint.models.folder import damaged
from pianoprint.names import name_key
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import Recording, read_recording
from pianoprint.performance.writing import write_midi


def check_names(names: Sequence[str]) -> None:
    if len(set(map(name_key, names))) < max(len(names), 2):
        raise damaged("it needs two performers or more, each named once")


def probe_recording(grid: float) -> Recording:
    """A minute of random notes."""
    random = np.random.default_rng(0)
    onset = np.rint(np.cumsum(random.uniform(0, 0.3, 400)) / grid) * grid
    rows = (onset, onset + 0.2, random.integers(40, 90, 400), random.integers(40, 100, 400))
    return read_recording(write_midi(Performance.from_rows(np.column_stack(rows))))
