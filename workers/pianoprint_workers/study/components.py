"""Principal components of the four-note patterns, with the pianists and the patterns placed on them."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from sklearn.decomposition import PCA
from sklearn.preprocessing import normalize

from pianoprint.attribution.calibration import Floats
from pianoprint.errors import InputError
from pianoprint.features.occurrences import intervals, is_voicing, key_digits
from pianoprint.features.wording import pattern_words
from pianoprint.reports.page import ACCENT, FAULT, MUTED
from pianoprint.reports.study import Block, Cell, Plot, Table, finding, method, short
from pianoprint_workers.bag.classifiers import one_hot
from pianoprint_workers.study.subject import Subject

NOTES, COMPONENTS = 4, 4
ENDS = 3  # patterns named at each end of a component


def analyse(subject: Subject) -> list[Block]:
    bag = subject.whole_bag
    columns = np.flatnonzero(~is_voicing(bag.keys) & (key_digits(bag.keys)[1].sum(axis=1) == NOTES))
    if min(len(columns), len(subject.recordings)) <= COMPONENTS:
        raise InputError(
            f"{len(subject.recordings)} recordings share {len(columns)} four-note patterns, and more than "
            f"{COMPONENTS} of each are needed. Add recordings.",
            "too-little-music",
        )
    shapes = [intervals(key) for key in bag.keys[columns]]
    pca, own = PCA(COMPONENTS, random_state=subject.options.seed), one_hot(subject.labels)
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
            ends.append([f"{number + 1}, {end}", "; ".join(subject.performers[i] for i in pianists), words])
    names = [f"component {number + 1}" for number in range(COMPONENTS)]
    titles = [f"{name} ({part:.1%} of the variance)" for name, part in zip(names, explained, strict=True)]
    return [
        finding(
            f"Four components hold {explained.sum():.1%} of the variance in how the recordings use "
            f"{len(shapes):,} four-note patterns. Pianists who lie together favour the same ones."
        ),
        *(
            Plot.of(
                partial(_draw, subject.performers, places[:, pair], shapes, loadings[:, pair], titles[pair]),
                9.5,
                6,
                f"Pianists and patterns on {' and '.join(names[pair])}",
            )
            for pair in (slice(0, 2), slice(2, 4))
        ),
        Table(header=["component", "pianists", "patterns"], rows=ends, words=3),
        Table(
            header=["performer", *names],
            rows=[[name, *row] for name, row in zip(subject.performers, places.tolist(), strict=True)],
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
            "Each recording's TF-IDF over the four-note patterns is scaled to length one. A pianist "
            "(blue) lies at the mean of their recordings; the strongest loadings (red) are scaled to fit. "
            "Signs are arbitrary."
        ),
    ]


def _draw(
    names: list[str],
    places: Floats,
    shapes: list[tuple[int, ...]],
    loadings: Floats,
    titles: list[str],
    axes: Axes,
) -> None:
    order = np.argsort(loadings, axis=0)
    strongest = np.unique([order[:ENDS], order[-ENDS:]])
    tips = loadings[strongest] * np.abs(places).max() / np.abs(loadings[strongest]).max()
    for x, y in tips:
        axes.plot((0, x), (0, y), color=FAULT, alpha=0.35, linewidth=0.8)
    axes.scatter(*places.T, 24, color=ACCENT, zorder=3)
    axes.axhline(0, color=MUTED, linewidth=0.4)
    axes.axvline(0, color=MUTED, linewidth=0.4)
    axes.margins(0.12)
    axes.set(xlabel=titles[0], ylabel=titles[1])

    points = np.vstack((places, tips))
    texts = [*map(short, names), *(str(shapes[i]) for i in strongest)]
    taken: list[tuple[float, float, float]] = []
    axes.autoscale_view()
    for place, (text, point) in enumerate(zip(texts, points, strict=True)):
        x, y = axes.transData.transform(point) * 72 / axes.figure.dpi
        half = 2.4 * len(text)
        free = (
            lift
            for lift in (7, -8, 16, -17, 25, -26)
            if all(abs(x - u) > half + width or abs(y + lift - v) > 8.5 for u, v, width in taken)
        )
        lift = next(free, 7)
        taken.append((x, y + lift, half))
        colour = ACCENT if place < len(names) else FAULT
        axes.annotate(
            text,
            tuple(point),
            (0, lift),
            textcoords="offset points",
            ha="center",
            va="center",
            size=8,
            color=colour,
        )
