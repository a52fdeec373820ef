"""Groups the notes that begin together."""

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.performance.cleanup import TOLERANCE
from pianoprint.performance.fidelity import ONSET_GRID
from pianoprint.performance.notes import Performance


def onset_slots(performance: Performance) -> Ints:
    """Each note's nearest slot, shape (notes,). Slot 0 is at the first onset, so leading silence is ignored.

    >>> onset_slots(Performance.from_rows([(7.03, 8, 60, 80), (7.07, 8, 64, 80), (7.3, 8, 67, 80)])).tolist()
    [0, 0, 3]
    """
    elapsed = performance.onset - performance.onset[:1]
    return ((elapsed + (ONSET_GRID / 2 + TOLERANCE)) / ONSET_GRID).astype(np.int64)
