"""Permutation importance: the accuracy that is lost when melody or harmony comes from the wrong recording."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from pianoprint.arrays import Floats
from pianoprint.features.occurrences import is_voicing
from pianoprint.reports.page import ACCENT, FAULT, INK
from pianoprint.reports.study import Block, Cell, Plot, Table, finding, method
from pianoprint_workers.study.data import StudyData, subset_size


def analyse(study: StudyData) -> list[Block]:
    bag, truth, rng = study.training_bag, study.labels_of(study.held_out), study.rng()
    chordal = is_voicing(bag.keys)
    size, iterations = subset_size(chordal), study.options.iterations
    fit = study.setting.fit(bag, study.labels_of(study.training))
    weighed = study.weighed_held_out(bag).tocsc()
    scores = fit.scores(weighed)
    accuracy = float(np.mean(scores.argmax(axis=1) == truth))

    def loss(part: Floats) -> float:
        """Scores are sums over features, so permuting some features permutes their part of the sum."""
        return accuracy - float(np.mean((scores - part + rng.permutation(part)).argmax(axis=1) == truth))

    losses: dict[tuple[str, str, int], list[float]] = {}
    for domain, columns in (("melody", np.flatnonzero(~chordal)), ("harmony", np.flatnonzero(chordal))):
        study.progress(len(losses) / 4)
        whole = weighed[:, columns] @ fit.weights[columns]
        losses[domain, "all", len(columns)] = [loss(whole) for _ in range(iterations)]
        subsets = (rng.choice(columns, size, replace=False) for _ in range(iterations))
        losses[domain, "subset", size] = [loss(weighed[:, some] @ fit.weights[some]) for some in subsets]
    losses = dict(sorted(losses.items(), key=lambda item: item[0][1]))
    means = [float(np.mean(lost)) for lost in losses.values()]
    rows: list[list[Cell]] = [
        [*what, mean, float(np.std(lost))] for (what, lost), mean in zip(losses.items(), means, strict=True)
    ]
    return [
        finding(
            f"Of an accuracy of {accuracy:.3f}, permuting all the melodic patterns loses {means[0]:.3f}, "
            f"and all the voicings {means[1]:.3f}. With {size:,} of each, the losses are {means[2]:.3f} "
            f"and {means[3]:.3f}."
        ),
        Plot.of(partial(_draw, losses), 8, 2.2, "Accuracy lost by permuting melody and harmony features"),
        Table(
            header=["domain", "permuted", "features", "accuracy lost", "deviation"],
            rows=rows,
            words=2,
            file="importance.csv",
        ),
        method(
            f"Logistic regression ({study.setting}). The features are moved together among the "
            f"{len(truth):,} held-out recordings, {iterations:,} times; each subset is drawn anew. Lines "
            "hold 95% of the losses."
        ),
    ]


def _draw(losses: dict[tuple[str, str, int], list[float]], axes: Axes) -> None:
    for place, ((domain, _, _), lost) in enumerate(losses.items()):
        axes.barh(place, np.mean(lost), 0.62, color=ACCENT if domain == "melody" else FAULT, alpha=0.85)
        axes.plot(np.quantile(lost, (0.025, 0.975)), (place, place), color=INK, linewidth=1)
    axes.set_yticks(range(len(losses)), [f"{domain}, {which} ({count:,})" for domain, which, count in losses])
    axes.invert_yaxis()
    axes.set_xlabel("accuracy lost")
    axes.grid(axis="x")
