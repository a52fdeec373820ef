"""A multi-input model's accuracy with every combination of its four domains switched on."""

from functools import partial
from itertools import combinations
from typing import get_args

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba

from pianoprint.arrays import Floats
from pianoprint.attribution.hearing import Hearing
from pianoprint.errors import InputError
from pianoprint.features.habits import Domain
from pianoprint.reports.page import ACCENT, CENTRED, INK
from pianoprint.reports.study import Block, Cell, Plot, Table, finding, method, short
from pianoprint_workers.study.data import StudyData

DOMAINS: tuple[Domain, ...] = get_args(Domain)
COMBINATIONS = [some for count in (4, 3, 2, 1) for some in combinations(DOMAINS, count)]


def analyse(study: StudyData) -> list[Block]:
    model, known, notes = study.model(study.options.domain_model, "multi-input")
    if not model.scorer.has_domains:
        raise InputError(
            f'Model "{model.name}" has no separate domains. Name one made by the recipe "multi-input".',
            "bad-model",
        )
    tested = [r for r in study.held_out if r.entry.performer in known]
    columns = np.array(list(known.values()))
    right = np.zeros((len(tested), len(COMBINATIONS)), np.bool_)
    for row, recording in enumerate(tested):
        study.progress(row / len(tested))
        evidence, _ = Hearing.of(recording.notes, model.scorer).together()
        scores = np.vstack([model.scorer.domain_scores(evidence, some)[0, columns] for some in COMBINATIONS])
        right[row] = columns[scores.argmax(axis=1)] == known[recording.entry.performer]

    overall = dict(zip(COMBINATIONS, right.mean(axis=0).tolist(), strict=True))
    full, alone = overall[DOMAINS], {domain: overall[domain,] for domain in DOMAINS}
    lost = {domain: full - overall[tuple(d for d in DOMAINS if d != domain)] for domain in DOMAINS}
    names, played = np.unique([r.entry.performer for r in tested], return_inverse=True)
    each = np.array([right[played == place].mean(axis=0) for place in range(len(names))])
    titles = [" + ".join(some) for some in COMBINATIONS]
    rows: list[list[Cell]] = [
        [name, count, *own]
        for name, count, own in zip(names.tolist(), np.bincount(played).tolist(), each.tolist(), strict=True)
    ]
    best = max(DOMAINS, key=lambda domain: alone[domain])
    return [
        finding(
            f"With all four domains the model names the pianist of {full:.1%} of {len(tested):,} recordings. "
            f"The best domain alone is {best}, with {alone[best]:.1%}."
        ),
        *notes,
        Table(
            header=["domain", "accuracy alone", "accuracy lost when masked"],
            rows=[[domain, alone[domain], lost[domain]] for domain in DOMAINS],
            file="domains.csv",
        ),
        Plot.of(
            partial(_draw, ["everyone", *names.tolist()], np.vstack((right.mean(axis=0), each))),
            9,
            0.8 + 0.27 * len(names),
            "Each pianist's accuracy with each combination of domains",
        ),
        Table(
            header=["domains", "accuracy"],
            rows=[[title, accuracy] for title, accuracy in zip(titles, overall.values(), strict=True)],
            file="domain-combinations.csv",
            shown=False,
        ),
        Table(
            header=["performer", "recordings", *titles], rows=rows, file="domain-performers.csv", shown=False
        ),
        method(
            "Percent right with melody (M), harmony (H), rhythm (R) and dynamics (D) switched on, ranking "
            "only the pianists of this study. One pianist's figures rest on few recordings."
        ),
    ]


def _draw(names: list[str], accuracy: Floats, axes: Axes) -> None:
    for row, own in enumerate(accuracy):
        shades = [to_rgba(ACCENT, 0.05 + 0.9 * part) for part in own]
        axes.bar(range(len(own)), 0.9, 0.94, bottom=row - 0.45, color=shades)
        for column, part in enumerate(own):
            axes.text(column, row, f"{100 * part:.0f}", color="white" if part > 0.6 else INK, **CENTRED)
    axes.set_xticks(range(len(COMBINATIONS)), ["".join(d[0].upper() for d in some) for some in COMBINATIONS])
    axes.set_yticks(range(len(names)), list(map(short, names)))
    axes.set(xlim=(-0.5, len(COMBINATIONS) - 0.5), ylim=(len(names) - 0.5, -0.5), frame_on=False)
    axes.xaxis.tick_top()
