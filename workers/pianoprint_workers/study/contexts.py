"""Whether a pianist's weights are the same alone as in a trio, with a permutation test."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes

from pianoprint.arrays import Floats
from pianoprint.errors import InputError
from pianoprint.features.occurrences import is_voicing
from pianoprint.reports.page import ACCENT, FAULT
from pianoprint.reports.study import Block, Cell, Plot, Table, caution, finding, method, short
from pianoprint_workers.fitting.bag.classifiers import LinearSetting, one_hot
from pianoprint_workers.fitting.validating import Mask
from pianoprint_workers.study.data import StudyData, subset_size

DOMAINS = ("melody", "harmony")
FEWEST = 2  # recordings in each context
LEVEL = 0.05


def analyse(study: StudyData) -> list[Block]:
    context, own = np.array([r.entry.context for r in study.recordings]), one_hot(study.labels)
    compared = np.minimum(own[context == "solo"].sum(axis=0), own[context == "trio"].sum(axis=0)) >= FEWEST
    if compared.sum() < 2:
        raise InputError(
            f"Two performers need {FEWEST} solo and {FEWEST} trio recordings each, and {compared.sum()} "
            'have them. List the corpus in a CSV whose "context" column says "solo" or "trio".',
            "no-contexts",
        )
    names = [name for name, kept in zip(study.performers, compared, strict=True) if kept]
    chosen = np.isin(context, ("solo", "trio")) & compared[study.labels]
    own, solo = own[np.ix_(chosen, compared)], context[chosen] == "solo"
    chordal, iterations = is_voicing(study.whole_bag.keys), study.options.iterations
    size, rng = subset_size(chordal), study.rng()
    strongest = np.argsort(-np.abs(study.whole_fit.weights).max(axis=1), kind="stable")

    observed, null = np.zeros((2, len(names))), np.zeros((2, iterations, len(names)))
    for kind in range(len(DOMAINS)):
        columns = strongest[chordal[strongest] == kind][:size]
        features = study.whole_bag.weighed[chosen][:, columns].toarray()
        agreement = partial(_agreement, study.setting, features, features @ features.T, own)
        observed[kind] = agreement(solo)
        for iteration in range(iterations):
            study.progress((kind + iteration / iterations) / len(DOMAINS))
            shuffled = solo.copy()
            for played in own.T:
                shuffled[played] = rng.permutation(solo[played])
            null[kind, iteration] = agreement(shuffled)
    p = (1 + (null <= observed[:, None]).sum(axis=1)) / (1 + iterations)
    corrected = np.minimum(1, len(DOMAINS) * p)

    rows: list[list[Cell]] = [
        [
            *(name, domain, int(own[solo, place].sum()), int(own[~solo, place].sum())),
            *(float(figure[kind, place]) for figure in (observed, null.mean(axis=1), p, corrected)),
        ]
        for kind, domain in enumerate(DOMAINS)
        for place, name in enumerate(names)
    ]
    header = ["performer", "domain", "solos", "trios", "r", "r when shuffled", "p", "corrected p"]
    blocks: list[Block] = [
        finding(
            " ".join(
                f"For {domain}, solo and trio weights correlate at a mean r of {observed[kind].mean():.3f} "
                f"(deviation {observed[kind].std(ddof=1):.3f}), which is significantly below the shuffled "
                f"figure for {(corrected[kind] < LEVEL).sum()} of {len(names)} pianists."
                for kind, domain in enumerate(DOMAINS)
            )
        ),
        Plot.of(
            partial(_draw, names, observed, null),
            8,
            1 + 0.3 * len(names),
            "Correlation of solo and trio weights",
        ),
        Table(header=header, rows=rows, words=2, file="contexts.csv", folded_under="Each pianist's test"),
        method(
            f"Logistic regression is fitted to the solos and to the trios, on the {size:,} strongest "
            f"features of each domain. Bars hold 95% of {iterations:,} shuffles of each pianist's solo and "
            "trio labels. The test is left-tailed, with Bonferroni's correction for two domains. It finds "
            "any difference between the two sets, such as their albums or their transcription. Weights set "
            "a pianist against the rest, so one who changes also lowers the others' r a little."
        ),
    ]
    if len(DOMAINS) / (1 + iterations) >= LEVEL:
        blocks.append(
            caution(f"With {iterations} iterations no test can reach {LEVEL}. Ask for 100 or more.")
        )
    if left_out := [name for name in study.performers if name not in names]:
        blocks.append(
            caution(f"Left out, with under {FEWEST} recordings in a context: {'; '.join(left_out)}.")
        )
    return blocks


def _agreement(setting: LinearSetting, features: Floats, products: Floats, own: Mask, solo: Mask) -> Floats:
    """For each performer, Pearson's r between the weights fitted to the solos and to the trios."""
    sides = []
    for side in (solo, ~solo):
        weights = setting.shares(products[side][:, side], own[side]).T @ features[side]
        weights -= weights.mean(axis=1, keepdims=True)
        sides.append(weights / (np.linalg.norm(weights, axis=1, keepdims=True) + 1e-12))
    return np.asarray((sides[0] * sides[1]).sum(axis=1))


def _draw(names: list[str], observed: Floats, null: Floats, axes: Axes) -> None:
    order = np.argsort(observed[0])
    for kind, (domain, colour) in enumerate(zip(DOMAINS, (ACCENT, FAULT), strict=True)):
        height = np.arange(len(names)) + 0.17 - 0.34 * kind
        low, high = np.quantile(null[kind][:, order], (0.025, 0.975), axis=0)
        axes.hlines(height, low, high, color=colour, alpha=0.3, linewidth=5, label=f"{domain}, shuffled")
        axes.scatter(observed[kind, order], height, 22, color=colour, label=domain, zorder=3)
    axes.set_yticks(range(len(names)), [short(names[place]) for place in order])
    axes.set_xlabel("correlation of solo and trio weights")
    axes.legend(loc="lower left", bbox_to_anchor=(0, 1), ncols=4, frameon=False)
    axes.grid(axis="x")
