"""How often each performer uses each pattern and voicing: the statistics that a model keeps."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.features.melody import melodic_patterns
from pianoprint.features.occurrences import is_voicing
from pianoprint.features.voicings import voicings
from pianoprint.performance.notes import Performance

MIN_SHARE = 10 / 1629  # the paper keeps what occurs in 10 of its 1,629 recordings
MAX_KEYS = 20_000


@dataclass(frozen=True)
class Usage:
    """Counts by performer. The totals also count occurrences whose key is too rare to be in `keys`."""

    keys: Ints  # (keys,), sorted
    counts: NDArray[np.int32]  # (performers, keys): occurrences
    recordings: NDArray[np.int32]  # (performers, keys): recordings with at least one occurrence
    melody_totals: Ints  # (performers,)
    voicing_totals: Ints  # (performers,)
    recording_totals: Ints  # (performers,)

    def columns(self, keys: Ints) -> Ints:
        """The column of each key, or -1 where it is not kept."""
        return key_columns(self.keys, keys)

    def arrays(self) -> dict[str, NDArray[Any]]:
        """Plain arrays that compress well, for `np.savez_compressed` and `from_arrays`."""
        stored = {field.name: getattr(self, field.name) for field in fields(self)}
        # Most patterns come once in a recording, so the surplus is nearly all zeros.
        stored["repeats"] = stored.pop("counts") - self.recordings
        for name in ("repeats", "recordings"):
            stored[name] = stored[name].astype(np.min_scalar_type(stored[name].max(initial=0)))
        return stored

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, NDArray[Any]]) -> Self:
        """The inverse of `arrays`. Other entries in the mapping are ignored."""
        recordings = arrays["recordings"].astype(np.int32)
        return cls(
            arrays["keys"],
            arrays["repeats"].astype(np.int32) + recordings,
            recordings,
            arrays["melody_totals"],
            arrays["voicing_totals"],
            arrays["recording_totals"],
        )

    def joined(self, other: "Usage") -> Self:
        """These performers, then the other's, over these keys.

        No key is added: its count for these performers is unknown, and a zero would make it look like a
        newcomer's trademark. Count `other` with `keys=self.keys`, so that it has dropped none of them.
        """
        column = other.columns(self.keys)

        def stacked(own: NDArray[np.int32], theirs: NDArray[np.int32]) -> NDArray[np.int32]:
            return np.vstack((own, np.pad(theirs, ((0, 0), (0, 1)))[:, column]))  # -1 takes the added zeros

        return type(self)(
            self.keys,
            stacked(self.counts, other.counts),
            stacked(self.recordings, other.recordings),
            np.concatenate((self.melody_totals, other.melody_totals)),
            np.concatenate((self.voicing_totals, other.voicing_totals)),
            np.concatenate((self.recording_totals, other.recording_totals)),
        )


def count_usage(
    performances: Iterable[Performance],
    performer_index: Sequence[int],
    n_performers: int,
    *,
    keys: Ints | None = None,
) -> Usage:
    """Count over the sorted `keys`, or by default over those found in the most recordings.

    Pass one transcription of each recording. The performances are read once, and not kept.
    """
    tallies = []
    for performance in performances:
        found = np.concatenate((melodic_patterns(performance).key, voicings(performance).key))
        tallies.append(np.unique(found, return_counts=True))
    if keys is None:
        keys = _widespread([used for used, _ in tallies])

    counts, recordings = np.zeros((2, n_performers, len(keys)), dtype=np.int32)
    melody_totals, voicing_totals, recording_totals = np.zeros((3, n_performers), dtype=np.int64)
    for performer, (used, times) in zip(performer_index, tallies, strict=True):
        column = key_columns(keys, used)
        kept, chordal = column >= 0, is_voicing(used)
        counts[performer, column[kept]] += times[kept]
        recordings[performer, column[kept]] += 1
        melody_totals[performer] += times[~chordal].sum()
        voicing_totals[performer] += times[chordal].sum()
        recording_totals[performer] += 1
    return Usage(keys, counts, recordings, melody_totals, voicing_totals, recording_totals)


def _widespread(keys_by_recording: list[Ints]) -> Ints:
    keys, spread = np.unique(np.concatenate([np.empty(0, np.int64), *keys_by_recording]), return_counts=True)
    needed = round(MIN_SHARE * len(keys_by_recording))
    if len(keys) > MAX_KEYS:
        # Keys that tie at the cap all go: cutting through them would favour one kind or length.
        needed = max(needed, min(np.sort(spread)[-MAX_KEYS - 1] + 1, spread.max()))
    return keys[spread >= needed]


def key_columns(known: Ints, keys: Ints) -> Ints:
    column = np.searchsorted(known, keys)
    return np.where(np.append(known, -1)[column] == keys, column, -1)
