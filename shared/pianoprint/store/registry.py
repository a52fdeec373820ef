"""Finds models by name."""

import threading
from pathlib import Path

from pianoprint.attribution.model import PerformerModel
from pianoprint.errors import NotFoundError
from pianoprint.store.folder import MANIFEST, ModelFolder
from pianoprint.store.manifest import ModelCard, ModelSummary

SHIPPED = Path(__file__).parent.parent / "shipped"


class Registry:
    """`threads` is how many cores one attribution may use; 0 means all."""

    def __init__(self, home: Path, *, threads: int = 0) -> None:
        self._home = home
        self._threads = threads
        self._loaded: dict[str, PerformerModel] = {}
        self._lock = threading.Lock()

    def names(self) -> list[str]:
        return sorted(manifest.parent.name for manifest in SHIPPED.glob(f"*/{MANIFEST}"))

    def folder(self, name: str) -> ModelFolder:
        if name not in self.names():
            raise NotFoundError(
                f'No model "{name[:100]}". The models are: {", ".join(self.names())}.', "unknown-model"
            )
        return ModelFolder.open(SHIPPED / name)

    def load(self, name: str) -> PerformerModel:
        with self._lock:
            if name not in self._loaded:
                self._loaded[name] = PerformerModel(name, self.folder(name), threads=self._threads)
            return self._loaded[name]

    def summaries(self) -> list[ModelSummary]:
        cards = map(self.card, self.names())
        return [ModelSummary(**card.model_dump() | {"performers": len(card.performers)}) for card in cards]

    def card(self, name: str) -> ModelCard:
        folder = self.folder(name)
        return ModelCard(
            name=name, version=folder.version, **dict(folder.manifest), **dict(folder.manifest.card)
        )
