"""Signatures: what the note towers hear in some music, and its touch, as a unit vector tied to no label.

Recordings by one performer have close signatures, even a performer whom the towers were not trained on.
"""

from functools import cached_property
from typing import Any, Self

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.models.folder import Arrays, ModelFolder
from pianoprint.scorers.counts import Vocabulary
from pianoprint.scorers.encoder import Encoder

WHITENING = "whitening.npz"
GALLERY = "gallery.npz"  # "signatures": each performer's mean signature
TOUCH_WEIGHT = (
    1.25  # against the towers: they learn to ignore some of what marks a performer whom they never met
)


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def tower_files(folder: ModelFolder) -> dict[str, str]:
    """Each tower's name and file."""
    files = [name for name in folder.manifest.checksums if name.startswith("tower-")]
    return {name.removeprefix("tower-").removesuffix(".onnx"): name for name in files}


class Signatures:
    """`whitening` evens out how much one performer's recordings vary in each direction.

    For each tower it has a `centre` and a `matrix`. For touch it has the habit `columns`, their `centre`, and
    the `directions` in which they vary most, with the `damping` of each.
    """

    def __init__(self, encoder: Encoder, whitening: Arrays) -> None:
        self.encoder = encoder
        self._whitening = {name: array.astype(np.float32) for name, array in whitening.items()}

    @classmethod
    def load(cls, folder: ModelFolder, threads: int) -> Self:
        graphs = {name: folder.read(file) for name, file in tower_files(folder).items()}
        return cls(Encoder(graphs, threads=threads), folder.arrays(WHITENING))

    @cached_property
    def touch(self) -> Vocabulary:
        columns = self._whitening["touch.columns"].astype(np.int32)
        return Vocabulary(columns, np.ones(len(columns), np.float32))

    def of(self, sums: Floats, touch_counts: Any) -> Floats:
        """A signature for each row of the encoder's sums and of the counts of `touch`."""
        stored, parts = self._whitening, []
        for tower, (mean, notes) in self.encoder.means(sums).items():
            parts.append(
                unit((mean - stored[f"{tower}.centre"]) @ stored[f"{tower}.matrix"]) * (notes[:, None] > 0.5)
            )
        weighed, directions = self.touch.weigh(touch_counts).toarray(), stored["touch.directions"]
        touch = weighed - stored["touch.centre"]
        touch -= (touch @ directions * stored["touch.damping"]) @ directions.T
        return unit(
            np.hstack(
                (unit(np.hstack(parts)), TOUCH_WEIGHT * unit(touch) * weighed.any(axis=1, keepdims=True))
            )
        )
