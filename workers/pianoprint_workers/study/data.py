"""The corpus under study, its split, and the fits that several parts share."""

import hashlib
import os
from collections.abc import Callable, Sequence
from functools import cached_property
from importlib.metadata import version
from itertools import compress
from pathlib import Path
from typing import Any

import numpy as np

from pianoprint.arrays import Ints
from pianoprint.attribution.model import PerformerModel
from pianoprint.corpus.entry import Labelled
from pianoprint.corpus.report import label
from pianoprint.corpus.splits import folds
from pianoprint.errors import InputError
from pianoprint.names import find_performer
from pianoprint.reports.study import Block, caution, method
from pianoprint.scorers.bag import BagCounter
from pianoprint.store.registry import Registry
from pianoprint_workers.fitting.bag.classifiers import Linear, LinearSetting
from pianoprint_workers.fitting.bag.matrix import Bag
from pianoprint_workers.fitting.bag.search import Tried, search
from pianoprint_workers.fitting.ridge import whole_rows
from pianoprint_workers.fitting.validating import FOLDS
from pianoprint_workers.recipes.dataset import Dataset
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.study.options import StudyOptions

SUBSET = 2000  # the paper's K
ITERATIONS_A_TRIAL = 10  # a trial of the search fits five folds, each on every feature
ADVICE = "Train one on this corpus with `pianoprint train CORPUS --name NAME --recipe {}`, and name it."
OTHER_CORPUS = (
    "The model was trained on another corpus, or another version of this one. If the recordings scored here "
    "were among its training recordings, these figures are too high."
)
TRAINED_ON = (
    "The model was trained on the recordings scored here, so these figures are too high. "
    'Mark some recordings "validation" in a split column of the corpus, and train it again.'
)


class StudyData:
    def __init__(self, run: Run, dataset: Dataset, options: StudyOptions) -> None:
        self.run, self.options, self.performers = run, options, dataset.performers
        held_out = [r for r in dataset.held_out if r.entry.performer in self.performers]
        self.own_split, self.training = bool(held_out), dataset.training
        if not held_out:
            fold = dataset.folds(options.seed)
            held_out = list(compress(dataset.training, fold == fold.min()))
            self.training = list(compress(dataset.training, fold != fold.min()))
        self.held_out, self.sha256 = held_out, dataset.sha256
        self.recordings = [*self.training, *held_out]
        self.labels = self.labels_of(self.recordings)
        self.trials = max(1, options.iterations // ITERATIONS_A_TRIAL)
        self.progress: Callable[[float], None] = lambda done: None  # of the part in hand
        facts = (self.sha256, self.performers, options.seed, options.iterations, version("pianoprint"))
        self.basis = hashlib.sha256(repr(facts).encode()).hexdigest()[:16]

    def labels_of(self, recordings: Sequence[Labelled]) -> Ints:
        return np.searchsorted(self.performers, [r.entry.performer for r in recordings])

    def rng(self) -> np.random.Generator:
        """A new one each time, so that a part gives the same alone as among the others."""
        return np.random.default_rng(self.options.seed)

    def name(self, recording: Labelled) -> str:
        """Its path, without the folders that all the recordings share."""
        return label(recording.entry.path.absolute(), self._root)

    @cached_property
    def _root(self) -> Path:
        return Path(os.path.commonpath([r.entry.path.absolute().parent for r in self.recordings]))

    @cached_property
    def training_bag(self) -> Bag:
        return Bag(r.notes for r in self.training)

    @cached_property
    def whole_bag(self) -> Bag:
        """Of every recording: as in the paper, the parts that describe and do not score use them all."""
        return Bag(r.notes for r in self.recordings)

    def searched(self, name: str, bag: Bag, first: Tried, trials: int) -> tuple[Tried, float]:
        return search(
            bag,
            self.labels_of(self.training),
            np.array(folds(self.training, FOLDS, self.options.seed)),
            first,
            trials=trials,
            seed=self.options.seed,
            checkpoint=self.run.work / "searches" / self.basis / f"{name}.json",
            progress=lambda done: self.progress(0),
        )

    @cached_property
    def setting(self) -> LinearSetting:
        return self.searched("logistic", self.training_bag, LinearSetting(), self.trials)[0]

    @cached_property
    def whole_fit(self) -> Linear:
        return self.setting.fit(self.whole_bag, self.labels)

    def weighed_held_out(self, bag: Bag) -> Any:
        counter = BagCounter(bag.keys, bag.diatonic)
        return bag.weigh(whole_rows(counter.listen, (r.notes for r in self.held_out)))

    def model(self, name: str, recipe: str) -> tuple[PerformerModel, dict[str, int], list[Block]]:
        """A stored model, its column for each performer that it knows, and what a reader must be told."""
        advice = ADVICE.format(recipe)
        try:
            model = Registry(self.run.settings.home).load(name)
        except InputError as error:
            raise InputError(f"{error} {advice}", error.cause) from None
        places = {performer: find_performer(performer, model.performers) for performer in self.performers}
        known = {performer: place for performer, place in places.items() if place is not None}
        if len(known) < 2 or not any(r.entry.performer in known for r in self.held_out):
            why = f'Model "{name}" knows {len(known)} of these performers.'
            need = "It must know two, and one with a held-out recording."
            raise InputError(f"{why} {need} {advice}", "unknown-performer")
        notes: list[Block] = [method(f'The model is "{model.name}", version {model.version}.')]
        if unknown := [performer for performer in self.performers if performer not in known]:
            notes.append(caution(f"Left out, since the model does not know them: {'; '.join(unknown)}."))
        if model.folder.manifest.provenance.corpus_sha256 != self.sha256:
            notes.append(caution(OTHER_CORPUS))
        elif not self.own_split:
            notes.append(caution(TRAINED_ON))
        return model, known, notes


def subset_size(chordal: Any) -> int:
    """The paper's 2,000 features, or half of the smaller kind where it has no more than that."""
    smaller = int(min(chordal.sum(), (~chordal).sum()))
    if smaller < 4:
        raise InputError(
            f"The recordings share {int((~chordal).sum())} melodic patterns and {int(chordal.sum())} "
            "voicings, which is too few to compare. Add recordings that have both a melody and chords.",
            "too-little-music",
        )
    return SUBSET if smaller > SUBSET else smaller // 2
