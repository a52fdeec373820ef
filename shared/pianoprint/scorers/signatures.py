"""Signatures: what a model's note towers hear in some music, as one unit vector that is tied to no label.

Recordings by one performer have close signatures, even a performer whom the towers were not trained on.
"""

from typing import Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.scorers.encoder import Encoder
from pianoprint.store.folder import Arrays, ModelFolder

WHITENING = "whitening.npz"
GALLERY = "gallery.npz"  # "signatures": each performer's mean signature
Floats = NDArray[np.float32]


def unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9))


def tower_files(folder: ModelFolder) -> dict[str, str]:
    """Each tower's name and file."""
    files = [name for name in folder.manifest.checksums if name.startswith("tower-")]
    return {name.removeprefix("tower-").removesuffix(".onnx"): name for name in files}


class Signatures:
    """`whitening` has, for each tower, the `centre` of the training recordings and a `matrix` that evens out
    how much they vary in each direction."""

    def __init__(self, encoder: Encoder, whitening: Arrays) -> None:
        self.encoder = encoder
        self._whitening = {name: array.astype(np.float32) for name, array in whitening.items()}

    @classmethod
    def load(cls, folder: ModelFolder, threads: int) -> Self:
        graphs = {name: folder.read(file) for name, file in tower_files(folder).items()}
        return cls(Encoder(graphs, threads=threads), folder.arrays(WHITENING))

    def whitened(self, tower: str, features: Floats) -> Floats:
        return (features - self._whitening[f"{tower}.centre"]) @ self._whitening[f"{tower}.matrix"]

    def of(self, evidence: Floats) -> Floats:
        """A signature for each row of the encoder's evidence."""
        means = self.encoder.means(evidence).items()
        return unit(
            np.hstack(
                [unit(self.whitened(name, mean)) * (notes[:, None] > 0.5) for name, (mean, notes) in means]
            )
        )
