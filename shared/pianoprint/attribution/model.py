"""A model that names performers, ready to use."""

from functools import cached_property
from typing import TYPE_CHECKING

from pianoprint.scorers import load_scorer
from pianoprint.store.folder import ModelFolder

if TYPE_CHECKING:
    from pianoprint.features.usage import Usage

USAGE = "usage.npz"


class PerformerModel:
    """Safe to share between threads. `threads` is how many cores one attribution may use; 0 means all."""

    def __init__(self, name: str, folder: ModelFolder, *, threads: int = 0) -> None:
        self.name = name
        self.folder = folder
        self.version = folder.version
        self.performers = [performer.name for performer in folder.manifest.performers]
        self.calibration = folder.manifest.calibration
        self.scorer = load_scorer(folder, threads=threads)

    @cached_property
    def usage(self) -> "Usage":
        """How often each performer uses each pattern and voicing. Attribution does not need it."""
        from pianoprint.features.usage import Usage

        return Usage.from_arrays(self.folder.arrays(USAGE))
