"""Which bass note each played note belongs to, once the bass notes have their times."""

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.performance.notes import Performance

TOGETHER = 0.05  # seconds: notes that are meant as one chord
_LONGEST_LEAD = 0.3  # seconds by which a spread chord may begin before its bass note
_LEAD_SHARE = 0.45  # and the share of the time since the bass note before
_MOST_LEADING = 10  # fingers


def assign(performance: Performance, times: NDArray[np.float64], played: Ints) -> Ints:
    """The owner of each played note. `times` has one for each bass note, or NaN if it is to own nothing.

    A bass note owns everything from its chord's first note up to the next one's.
    """
    rows = np.flatnonzero(~np.isnan(times))
    at = np.maximum.accumulate(times[rows])
    onset = performance.onset
    reach = np.clip(_LEAD_SHARE * np.diff(at, prepend=-np.inf), 1e-9, _LONGEST_LEAD)[:, None]
    first = np.minimum(np.searchsorted(onset, at), len(onset) - 1)
    notes = np.maximum(first[:, None] - np.arange(_MOST_LEADING), 0)
    lead = at[:, None] - onset[notes]
    # An early note is of the chord if it sounds on with it. One that is over by then led up to it.
    lasting = performance.offset[notes] - at[:, None] > np.maximum(lead / 2, TOGETHER)
    fits = np.logical_and.accumulate((lead <= reach) & (lasting | (lead <= TOGETHER)), axis=1)
    # The chord begins after the longest silence, and in an even run as late as can be.
    silence = np.diff(onset, prepend=onset[0] - 1)[notes] * (1 - 0.6 * np.maximum(lead, 0) / reach)
    begins = notes[np.arange(len(rows)), np.where(fits, silence, -1).argmax(axis=1)]
    begins = np.maximum.accumulate(np.where(at > onset[-1], len(onset), begins))
    owner = rows[np.maximum(np.searchsorted(begins, np.arange(len(onset)), side="right") - 1, 0)]
    owner[played[played >= 0]] = np.flatnonzero(played >= 0)
    return owner
