"""Charts and their labels, as the trainers take them."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from pianoprint.arrays import Ints
from pianoprint.charts.changes import FAMILY, Changes
from pianoprint.charts.chart import Chart, Chord
from pianoprint.charts.form import form_of
from pianoprint.charts.model import HEADS, Layout
from pianoprint.charts.tonality import KEYS
from pianoprint.errors import InputError
from pianoprint.names import name_key

Labels = Mapping[str, str]
MOST_CLASSES = 500
NETWORK_SHARE = {
    "composer": 0.2,
    "year": 0.25,
    "form": 0.3,
    "tonality": 0.2,
    "genre": 0.3,
    "harmonic_style": 0.3,
}

# Each family's plainest chord, in the order of the families: as a fake book has it, and as a songbook does.
_SEVENTHS = ((4, 7, 11), (3, 7, 10), (3, 7), (4, 7, 10), (3, 6, 10), (3, 6, 9), (5, 7, 10))
_TRIADS = ((4, 7), (3, 7), (3, 7), (4, 7, 10), (3, 6, 10), (3, 6), (5, 7))
# iReal Pro's feels mix genre with tempo. The first genre that has a word of the feel is taken.
GENRES = {
    "Ballad": ("ballad",),
    "Waltz": ("waltz",),
    "Latin": ("latin", "bossa", "samba", "afro", "bolero", "calypso", "cha cha", "mambo", "salsa", "tango"),
    "Even eighths": ("even", "funk", "rock", "fusion"),
    "Swing": ("swing", "bop", "dixie", "gypsy"),
}
_NOBODY = {name_key(name) for name in ("Unknown", "Unknown Composer", "Composer Unknown", "Anonymous")}


def genre_of(feel: str) -> str:
    """A feel that is none of jazz's, such as "Bluegrass", is a genre of its own."""
    named = (genre for genre, words in GENRES.items() if any(word in feel.lower() for word in words))
    return next(named, feel.strip().capitalize())


def labels_of(chart: Chart, given: Labels) -> dict[str, str]:
    """What the chart states, unless `given` says otherwise."""
    stated = {
        "composer": None if name_key(chart.composer or "") in _NOBODY else chart.composer,
        "year": chart.year,
        "form": form_of(chart),
        "tonality": chart.key,
        "genre": chart.feel and genre_of(chart.feel),
        "harmonic_style": chart.harmonic_style,
    }
    return {head: str(label) for head in HEADS if (label := given.get(head) or stated[head])}


def simplified(chart: Chart, plain: Sequence[Sequence[int]] = _SEVENTHS) -> Chart:
    """As someone might type it from memory: no extensions, basses or sections."""
    tones = [1 + sum(1 << note for note in notes) for notes in plain]
    bars = (
        replace(
            bar,
            section=None,
            chords=tuple((at, c and Chord(c.root, "", tones[FAMILY[c.tones]])) for at, c in bar.chords),
        )
        for bar in chart.bars
    )
    return replace(chart, bars=tuple(bars))


@dataclass(frozen=True)
class ChartDataset:
    layout: Layout
    versions: list[list[Changes]]  # the charts as written, and then simplified in each way
    # By head: a class, or -1 for none. Keys count from the first chord. Years are standardised, or NaN.
    targets: dict[str, NDArray[Any]]

    def __len__(self) -> int:
        return len(self.versions[0])

    def __getitem__(self, chosen: NDArray[np.bool_]) -> Self:
        versions = [[version[place] for place in np.flatnonzero(chosen)] for version in self.versions]
        return replace(self, versions=versions, targets={head: t[chosen] for head, t in self.targets.items()})

    def labelled(self, head: str) -> NDArray[np.bool_]:
        return np.asarray(~np.isnan(self.targets[head]) if head == "year" else self.targets[head] >= 0)


def prepare(charts: Sequence[Chart], labels: Sequence[Labels], *, fewest: int) -> ChartDataset:
    """A class needs `fewest` charts, and a head needs two classes. `labels` come from `labels_of`."""
    written = [Changes.of(chart) for chart in charts]
    targets: dict[str, NDArray[Any]] = {}
    classes: dict[str, list[str]] = {}
    centre, spread = 0.0, 1.0
    for head in HEADS:
        column = [each.get(head) for each in labels]
        if not any(column):
            continue
        if head == "year":
            years = np.array([float(year or "nan") for year in column])
            if np.nanstd(years):
                centre, spread = float(np.nanmean(years)), float(np.nanstd(years))
                targets[head] = (years - centre) / spread
        elif head == "tonality":
            classes[head] = [str(key) for key in KEYS]
            keys = np.array([classes[head].index(key) if key else -1 for key in column])
            roots = np.array([changes.first_root for changes in written])
            targets[head] = np.where(keys < 0, -1, keys // 12 * 12 + (keys - roots) % 12)
        elif len((found := _classes(column, head, fewest))[0]) > 1:
            classes[head], targets[head] = found
    if not targets:
        raise InputError(
            f"These charts have no labels to learn from. A head needs keys, two different years, or two "
            f'classes of {fewest} charts each. Add a CSV with "title" and any of: {", ".join(HEADS)}.',
            "no-labels",
        )
    layout = Layout(
        network_share={head: NETWORK_SHARE[head] for head in targets},
        classes=classes,
        year_centre=centre,
        year_spread=spread,
    )
    plainer = [[Changes.of(simplified(chart, plain)) for chart in charts] for plain in (_SEVENTHS, _TRIADS)]
    return ChartDataset(layout, [written, *plainer], targets)


def _classes(column: Sequence[str | None], head: str, fewest: int) -> tuple[list[str], Ints]:
    """Spellings of one name are one class, under the commonest of them."""
    same = name_key if head == "composer" else str.casefold
    spellings: dict[str, str] = {}
    for label, _ in Counter(filter(None, column)).most_common():
        spellings.setdefault(same(label), label)
    spelled = [spellings[same(label)] if label else "" for label in column]
    counts = Counter(filter(None, spelled)).most_common(MOST_CLASSES)
    places = {name: at for at, name in enumerate(sorted(name for name, count in counts if count >= fewest))}
    return list(places), np.array([places.get(label, -1) for label in spelled])
