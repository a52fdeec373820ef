"""Seeded random search, scored by cross-validation on the training recordings."""

from collections.abc import Callable
from pathlib import Path
from typing import Literal, TypeVar, cast

import numpy as np
from pydantic import BaseModel

from pianoprint.arrays import Ints
from pianoprint.io.disk import read_record, write_record
from pianoprint_workers.fitting.bag.classifiers import Setting
from pianoprint_workers.fitting.bag.matrix import Bag

Tried = TypeVar("Tried", bound=Setting)


class Checkpoint(BaseModel):
    format_version: Literal[1] = 1
    accuracies: list[float] = []


def search(
    bag: Bag,
    labels: Ints,
    fold: Ints,
    first: Tried,
    *,
    trials: int,
    seed: int,
    checkpoint: Path,
    progress: Callable[[float], None],
) -> tuple[Tried, float]:
    """The best of `first` and the settings drawn after it, with its accuracy. Of equals, the first wins."""
    rng = np.random.default_rng(seed)
    settings = [first, *(cast("Tried", first.redrawn(rng)) for _ in range(trials - 1))]
    done = read_record(checkpoint, Checkpoint, what="search") or Checkpoint()
    for setting in settings[len(done.accuracies) :]:
        progress(len(done.accuracies) / trials)
        right = 0
        for tested in (fold == number for number in np.unique(fold)):
            scores = setting.fit(bag, labels, ~tested).scores(bag.weighed[tested])
            right += int((scores.argmax(axis=1) == labels[tested]).sum())
        done.accuracies.append(right / len(labels))
        write_record(checkpoint, done)
    best = int(np.argmax(done.accuracies[:trials]))
    return settings[best], done.accuracies[best]
