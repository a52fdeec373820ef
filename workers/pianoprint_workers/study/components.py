"""Principal components of the four-note patterns, with the pianists and the patterns placed on them."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from pianoprint.arrays import Floats
from pianoprint.errors import InputError
from pianoprint.features.occurrences import intervals, is_voicing, key_digits
from pianoprint.features.wording import pattern_words
from pianoprint.reports.page import ACCENT, CENTRED, FAULT, MUTED
from pianoprint.reports.study import Block, Cell, Plot, Table, finding, method, short
from pianoprint_workers.fitting.bag.classifiers import one_hot
from pianoprint_workers.study.data import StudyData

NOTES, COMPONENTS = 4, 4
ENDS = 3  # patterns named at each end of a component


def analyse(study: StudyData) -> list[Block]:
    bag = study.whole_bag
    columns = np.flatnonzero(~is_voicing(bag.keys) & (key_digits(bag.keys)[1].sum(axis=1) == NOTES))
    if min(len(columns), len(study.recordings)) <= COMPONENTS:
        raise InputError(
            f"{len(study.recordings)} recordings share {len(columns)} four-note patterns, and more than "
            f"{COMPONENTS} of each are needed. Add recordings.",
            "too-little-music",
        )
    shapes = [intervals(key) for key in bag.keys[columns]]
    pca, own = PCA(COMPONENTS, random_state=study.options.seed), one_hot(study.labels)
    places = (own / own.sum(axis=0)).T @ pca.fit_transform(
        normalize(bag.weighed[:, columns]).astype(np.float64)
    )
    loadings, explained = pca.components_.T, pca.explained_variance_ratio_

    ends: list[list[Cell]] = []
    for number in range(COMPONENTS):
        for end, sign in (("high", -1), ("low", 1)):
            pianists = np.argsort(sign * places[:, number])[: min(ENDS, len(places) // 2)]
            patterns = [shapes[i] for i in np.argsort(sign * loadings[:, number])[:ENDS]]
            words = "; ".join(f"{pattern_words(shape)} {shape}" for shape in patterns)
            ends.append([f"{number + 1}, {end}", "; ".join(study.performers[i] for i in pianists), words])
    names = [f"component {number + 1}" for number in range(COMPONENTS)]
    titles = [f"{name} ({part:.1%} of the variance)" for name, part in zip(names, explained, strict=True)]
    plots = []
    for pair in (slice(0, 2), slice(2, 4)):
        order = np.argsort(loadings[:, pair], axis=0)
        strongest = np.unique([order[:ENDS], order[-ENDS:]])
        for what, texts, points, colour, height in (
            ("Pianists", list(map(short, study.performers)), places, ACCENT, 4.8),
            ("Loadings", [str(shapes[i]) for i in strongest], loadings[strongest], FAULT, 3.6),
        ):
            title = f"{what} on {' and '.join(names[pair])}"
            draw = partial(_draw, title, texts, points[:, pair], titles[pair], colour)
            plots.append(Plot.of(draw, 10, height, title))
    return [
        finding(
            f"Four components hold {explained.sum():.1%} of the variance in how the recordings use "
            f"{len(shapes):,} four-note patterns. Pianists who lie together favour the same ones."
        ),
        *plots,
        Table(header=["component", "pianists", "patterns"], rows=ends, words=3),
        Table(
            header=["performer", *names],
            rows=[[name, *row] for name, row in zip(study.performers, places.tolist(), strict=True)],
            file="components.csv",
            shown=False,
        ),
        Table(
            header=["semitones", "description", *names],
            rows=[[str(s), pattern_words(s), *row] for s, row in zip(shapes, loadings.tolist(), strict=True)],
            file="loadings.csv",
            shown=False,
        ),
        method(
            "Each recording's TF-IDF over the four-note patterns is scaled to length one. A pianist lies at "
            "the mean of their recordings. Only the strongest loadings are drawn. Signs are arbitrary."
        ),
    ]


def _draw(
    title: str, texts: list[str], points: Floats, axis_names: list[str], colour: str, axes: Axes
) -> None:
    axes.scatter(points[:, 0], points[:, 1], 22, color=colour, zorder=3)
    axes.axhline(0, color=MUTED, linewidth=0.4)
    axes.axvline(0, color=MUTED, linewidth=0.4)
    axes.margins(0.12)
    axes.set(xlabel=axis_names[0], ylabel=axis_names[1])
    axes.set_title(title, loc="left", size=11)
    axes.autoscale_view()
    # Each label takes the nearest height that is clear of the dots and the other labels, in points.
    dots = axes.transData.transform(points) * 72 / axes.figure.dpi
    taken = [(x, y, 2.0, 2.0) for x, y in dots]
    for text, point, (x, y) in zip(texts, points, dots, strict=True):
        half = 2.3 * len(text)
        clear = (
            lift
            for lift in (8, -9, 17, -18, 26, -27)
            if all(abs(x - u) > half + wide or abs(y + lift - v) > 4.4 + high for u, v, wide, high in taken)
        )
        lift = next(clear, 8)
        taken.append((x, y + lift, half, 4.4))
        tie = {"arrowstyle": "-", "color": MUTED, "linewidth": 0.4, "shrinkA": 0} if abs(lift) > 9 else None
        axes.annotate(text, tuple(point), (0, lift), textcoords="offset points", arrowprops=tie, **CENTRED)
