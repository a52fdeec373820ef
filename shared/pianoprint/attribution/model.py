"""A model that names performers, ready to use."""

from functools import cached_property
from typing import TYPE_CHECKING, ClassVar

from pianoprint.features.usage import Usage
from pianoprint.models.family import Family
from pianoprint.models.folder import ModelFolder, damaged, running
from pianoprint.models.high import proven_performers
from pianoprint.scorers import load_scorer

if TYPE_CHECKING:
    from pianoprint.scorers.companions import Companions

USAGE, COMPANIONS = "usage.npz", "companions.npz"


class PerformerModel:
    """Safe to share between threads. `threads` is how many cores one attribution may use; 0 means all."""

    family: ClassVar[Family] = "performers"

    def __init__(self, name: str, folder: ModelFolder, *, threads: int = 0) -> None:
        if folder.manifest.calibration is None:
            raise damaged("it has no calibration")
        self.name = name
        self.folder = folder
        self.version = folder.version
        self.performers = [performer.name for performer in folder.manifest.performers]
        self.calibration = folder.manifest.calibration
        self.proven = proven_performers(folder.manifest)
        self.scorer = load_scorer(folder, threads=threads)

    @cached_property
    def usage(self) -> Usage:
        """How often each performer uses each pattern and voicing. Attribution does not need it."""
        return Usage.from_arrays(self.folder.arrays(USAGE))

    @cached_property
    def companions(self) -> "Companions | None":
        """A classifier for each domain alone. Only explanations need them."""
        from pianoprint.scorers.companions import Companions  # late: it brings SciPy and ONNX Runtime

        if not self.folder.has(COMPANIONS):
            return None
        with running():
            companions = Companions.from_arrays(self.folder.arrays(COMPANIONS))
            if companions.weights.shape[1] != len(self.performers):
                raise damaged(f'"{COMPANIONS}" is for other performers')
        return companions
