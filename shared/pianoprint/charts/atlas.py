"""What a chart model keeps of the charts that it was trained on: everything but their chords."""

import json
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Floats
from pianoprint.attribution.answer import ModelVersion
from pianoprint.charts.answer import Maps, Relative, Standard
from pianoprint.charts.contrafacts import Prints
from pianoprint.charts.model import ChartModel
from pianoprint.charts.titles import title_key
from pianoprint.errors import InputError
from pianoprint.models.folder import ModelFolder, array_bytes, running

FORMAT_VERSION = 1
INDEX, ARRAYS = "atlas.json", "atlas.npz"
BLEND = "+"  # between the two heads in a blended map's name


@dataclass(frozen=True)
class Atlas:
    """There are n standards, h heads and m maps."""

    titles: list[str]
    labels: list[dict[str, str | int]]  # only what the charts state
    heads: list[str]
    maps: list[str]
    guesses: NDArray[np.int32]  # (h, n): the model's own year, or the index of its class
    descriptors: Floats  # (h, n, width), less `centres` and over `spreads`, so that all heads weigh alike
    centres: Floats  # (h, 1, width)
    spreads: Floats  # (h, 1, 1)
    places: Floats  # (m, n, 2)
    prints: Prints  # (n, words)

    def files(self) -> dict[str, bytes]:
        index = {name: getattr(self, name) for name in ("titles", "labels", "heads", "maps")}
        arrays = {name: value for name, value in vars(self).items() if isinstance(value, np.ndarray)}
        arrays["descriptors"] = self.descriptors.astype(np.float16)
        text = json.dumps({"format_version": FORMAT_VERSION, **index}, separators=(",", ":"))
        return {INDEX: text.encode() + b"\n", ARRAYS: array_bytes(arrays)}

    @classmethod
    def read(cls, folder: ModelFolder) -> Self:
        with running():
            stored: dict[str, Any] = json.loads(folder.read(INDEX))
            if (version := stored.pop("format_version")) > FORMAT_VERSION:
                raise InputError(
                    f"This model's maps have format {version}, and this release reads up to "
                    f"{FORMAT_VERSION}. Upgrade pianoprint.",
                    "damaged-model",
                )
            stored |= folder.arrays(ARRAYS)
            stored["descriptors"] = stored["descriptors"].astype(np.float32)
            return cls(**stored)

    @cached_property
    def title_keys(self) -> NDArray[np.str_]:
        return np.array([title_key(title) for title in self.titles])

    @cached_property
    def squares(self) -> Floats:
        """The descriptors' squared lengths, shape (h, n)."""
        squares: Floats = np.square(self.descriptors).sum(axis=2)
        return squares

    def relative(self, index: int, similarity: float) -> Relative:
        labels = self.labels[index]
        return Relative.model_validate(
            {
                "index": index,
                "title": self.titles[index],
                "composer": labels.get("composer"),
                "year": labels.get("year"),
                "similarity": round(float(similarity), 3),
            }
        )


_opened: WeakKeyDictionary[ChartModel, Atlas] = WeakKeyDictionary()


def atlas_of(model: ChartModel) -> Atlas:
    if model not in _opened:
        _opened[model] = Atlas.read(model.folder)
    return _opened[model]


def maps_of(model: ChartModel) -> Maps:
    """The model's maps. A label that a chart lacked is the model's guess, and is marked so."""
    atlas = atlas_of(model)

    def standard(title: str, stated: dict[str, str | int], guesses: list[int]) -> Standard:
        guessed = {
            head: guess if head == "year" else model.classes[head][guess]
            for head, guess in zip(atlas.heads, guesses, strict=True)
            if head not in stated
        }
        return Standard(title=title, labels=stated | guessed, predicted=list(guessed))

    with running():
        return Maps(
            model=ModelVersion(name=model.name, version=model.version),
            heads=atlas.heads,
            standards=list(map(standard, atlas.titles, atlas.labels, atlas.guesses.T.tolist())),
            maps=dict(zip(atlas.maps, atlas.places.astype(float).round(4).tolist(), strict=True)),
        )
