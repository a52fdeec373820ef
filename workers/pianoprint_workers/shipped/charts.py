"""The shipped model of chord charts: its corpus, and what its card says."""

import csv
import shutil
from pathlib import Path

import numpy as np

from pianoprint.models.manifest import Figure, Manifest
from pianoprint_workers.charts.evaluation import SHIPPED, YEAR, evaluate
from pianoprint_workers.charts.network import PRESETS
from pianoprint_workers.charts.standards import IRB, Standards
from pianoprint_workers.charts.training import Plan
from pianoprint_workers.fitting.figures import proportion

LICENCE = (
    "No licence is stated for the data. Its makers offer iRb freely for music research; "
    "the iReal Pro playlist states no terms."
)
CREDITS = [
    "iRb corpus 1.0: Yuri Broze and Daniel Shanahan (2013), from charts shared on the iReal b forums.",
    "Genres come from the feels in iReal Pro's playlist of 1,460 jazz standards, by way of the "
    "ireal-musicxml project's test data.",
    "The transformer follows Velenis, Kaliakatsos-Papakostas, Pasias and Cambouropoulos (2023).",
]
LIMITS = [
    "It knows only jazz standards. Music of another kind still gets a year and a composer from among them.",
    "The composer is one of those with seven or more charts in iRb, even for a tune by someone else.",
    "Years are drawn toward the middle: a tune from before 1925 or after 1975 is about twenty years off.",
    "It was trained on most well-known standards, and its answers for those are partly remembered. The "
    "figures are for tunes that it has not met.",
    "The key is the one that iRb would state. For a tune with no one key, that is often just a signature.",
    "There is no harmonic style, since no public labels exist.",
]


def write_corpus(data: Path, work: Path) -> Path:
    standards, corpus = Standards.read(data), work / "corpus"
    corpus.mkdir(exist_ok=True)
    for file in standards.files:
        shutil.copyfile(data / IRB / file, corpus / file)
    with (corpus / "labels.csv").open("w", encoding="utf-8", newline="") as table:
        csv.writer(table).writerows([("file", "genre"), *zip(standards.files, standards.genres, strict=True)])
    return corpus


def complete_chart_manifest(manifest: Manifest, data: Path, work: Path) -> Manifest:
    manifest = manifest.model_copy(deep=True)
    card = manifest.card
    card.licence, card.credits, card.limits = LICENCE, CREDITS, [*card.limits, *LIMITS]
    measured = evaluate(data, work / "folds", Plan(PRESETS["compact"]), comparisons=False)[SHIPPED]
    for measure, outcomes in measured.items():
        name = f"{measure}, tunes held out whole"
        if measure == YEAR:
            card.figures.append(
                Figure(name=name, value=round(float(np.mean(outcomes)), 2), count=len(outcomes))
            )
        else:
            card.figures += proportion(name, outcomes)
    return manifest
