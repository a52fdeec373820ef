"""Which version a model's name stands for, found without loading the model."""

from dataclasses import dataclass
from pathlib import Path

from pianoprint.models.folder import ModelFolder
from pianoprint.store.loaded import Loaded
from pianoprint.store.registry import Registry

MOST_REMEMBERED = 64


@dataclass(frozen=True)
class ModelVersion:
    name: str
    folder: ModelFolder

    @property
    def version(self) -> str:
        return self.folder.version


class ModelVersions(Registry):
    """The registry of a gateway whose models are loaded by another service."""

    def __init__(self, home: Path) -> None:
        super().__init__(home)
        self._versions = Loaded[ModelVersion](MOST_REMEMBERED)

    def current(self, name: str) -> ModelVersion:
        """Costs one stat, unless the name has been pointed elsewhere."""
        return self._versions.get(
            name.lower(),
            lambda: self._stamp(name),
            lambda _: self._newest(name, lambda spelled, folder: ModelVersion(spelled, folder.verified())),
        )

    def folder(self, name: str) -> ModelFolder:
        return self.current(name).folder
