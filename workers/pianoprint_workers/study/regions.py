"""LIME: the regions of a clip's roll whose notes push a model toward the true pianist.

A region is switched off by deleting its notes, so any model's scorer can be asked.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Rectangle
from scipy.special import logsumexp
from sklearn.linear_model import Ridge

from pianoprint.arrays import Floats, Ints
from pianoprint.attribution.hearing import SEGMENT_SECONDS
from pianoprint.attribution.model import PerformerModel
from pianoprint.errors import InputError
from pianoprint.models.calibration import FEWEST_NOTES, conditions
from pianoprint.performance.fidelity import on_grid
from pianoprint.performance.notes import Performance
from pianoprint.reports.page import ACCENT, FAULT, MUTED
from pianoprint.reports.study import Block, Cell, Plot, Table, caution, finding, method, short
from pianoprint_workers.study.data import StudyData

CLIPS = 4  # each costs as many passes through the model as there are iterations
REGION_SECONDS, REGION_KEYS = 2.5, 12
KERNEL_WIDTH = 0.25  # LIME's own, for images
MARKED = 4


@dataclass(frozen=True)
class Regions:
    """The regions that hold notes, strongest first."""

    start: Floats
    lowest: Ints
    weight: Floats
    rank: Ints  # for each note, its region
    fit: float  # the share of the variance that the weights explain


def lime(
    clip: Performance, judge: Callable[[Performance], float], samples: int, rng: np.random.Generator
) -> Regions:
    cells = np.column_stack(
        ((clip.onset - clip.onset[0]) // REGION_SECONDS, clip.pitch // REGION_KEYS)
    ).astype(np.int64)
    cells, region = np.unique(cells, axis=0, return_inverse=True)
    on = rng.random((samples, len(cells))) < 0.5
    on[0] = True
    first = np.arange(len(clip)) == 0  # it stays, because a model counts time from the first note
    outcomes = [judge(clip[switches[region] | first]) for switches in on]
    nearness = np.exp(-(((1 - np.sqrt(on.mean(axis=1))) / KERNEL_WIDTH) ** 2) / 2)  # by cosine distance
    ridge = Ridge().fit(on, outcomes, sample_weight=nearness)
    order = np.argsort(-ridge.coef_, kind="stable")
    return Regions(
        clip.onset[0] + REGION_SECONDS * cells[order, 0],
        REGION_KEYS * cells[order, 1],
        ridge.coef_[order],
        np.argsort(order)[region],
        float(ridge.score(on, outcomes, sample_weight=nearness)),
    )


def analyse(study: StudyData) -> list[Block]:
    model, known, notes = study.model(study.options.roll_model, "resnet")
    clips = {}
    for place in study.rng().permutation(len(study.held_out)):
        recording = study.held_out[place]
        start = max(recording.notes.onset[0], np.median(recording.notes.onset) - SEGMENT_SECONDS / 2)
        clip = recording.notes.between(start, start + SEGMENT_SECONDS)
        if recording.entry.performer in known and len(clip) >= FEWEST_NOTES:
            clips[recording.entry.performer] = study.name(recording), clip
    if not clips:
        message = f"No held-out recording has {FEWEST_NOTES} notes in its middle 30 s. Hold out longer ones."
        raise InputError(message, "too-little-music")
    most_recorded = Counter(r.entry.performer for r in study.recordings if r.entry.performer in clips)

    blocks: list[Block] = [
        finding(f"In each clip, the {MARKED} regions that most push the model toward the true pianist."),
        *notes,
    ]
    rows: list[list[Cell]] = []
    samples, fewest = study.options.iterations, 0
    for done, (performer, _) in enumerate(most_recorded.most_common(CLIPS)):
        study.progress(done / CLIPS)
        name, clip = clips[performer]
        heard = conditions(len(clip), on_grid(clip))
        judge = partial(_log_odds, model, list(known.values()), list(known).index(performer), heard)
        regions = lime(clip, judge, samples, study.rng())
        fewest = max(fewest, 3 * len(regions.weight))
        columns = zip(regions.start.tolist(), regions.lowest.tolist(), regions.weight.tolist(), strict=True)
        rows += [
            [performer, name, start, start + REGION_SECONDS, low, low + REGION_KEYS - 1, weight]
            for start, low, weight in columns
        ]
        blocks += [
            Plot.of(
                partial(_draw, performer, clip, regions), 10, 2.8, f"Piano roll of a clip by {performer}"
            ),
            method(
                f"{name}. The model gives the whole clip {(1 + np.tanh(judge(clip) / 2)) / 2:.0%} for this "
                f"pianist. The regions' weights explain {regions.fit:.0%} of the variance in its answers."
            ),
        ]
    if samples < fewest:
        advice = f"{samples} samples are too few to weigh these regions. Ask for {fewest} iterations or more."
        blocks.append(caution(advice))
    header = ["performer", "recording", "start", "end", "lowest pitch", "highest pitch", "weight"]
    return [
        *blocks,
        Table(header=header, rows=rows, file="regions.csv", shown=False),
        method(
            f"The middle of a held-out recording, drawn at random, for up to {CLIPS} of the most recorded "
            f"pianists. A region is {REGION_SECONDS} s by an octave. In each of {samples:,} samples, the "
            "notes that begin in half of the regions are deleted; ridge regression relates the regions to "
            "the pianist's log odds."
        ),
    ]


def _log_odds(
    model: PerformerModel, columns: list[int], true: int, heard: Floats, clip: Performance
) -> float:
    scores, _ = model.scorer.score(model.scorer.listen(clip, np.array([0, len(clip)])))
    [probabilities] = model.calibration.log_probabilities(scores[:, columns], heard)
    return float(probabilities[true] - logsumexp(np.delete(probabilities, true)))


def _draw(performer: str, clip: Performance, regions: Regions, axes: Axes) -> None:
    marked = min(MARKED, int((regions.weight > 0).sum()))
    for rank in range(marked):
        start, low = regions.start[rank], regions.lowest[rank] - 0.5
        axes.add_patch(
            Rectangle((start, low), REGION_SECONDS, REGION_KEYS, color=FAULT, alpha=0.13, linewidth=0)
        )
        axes.text(start + 0.06, low + REGION_KEYS - 0.4, str(rank + 1), va="top", size=8, color=FAULT)
    for notes, colour in ((clip[regions.rank >= marked], ACCENT), (clip[regions.rank < marked], FAULT)):
        axes.hlines(notes.pitch, notes.onset, notes.offset, color=colour, linewidth=2)
    octaves = range(int(regions.lowest.min()), int(regions.lowest.max()) + 13, 12)
    axes.set_yticks(octaves, [f"C{pitch // 12 - 1}" for pitch in octaves])
    axes.set_xlim(clip.onset[0] - 0.2, clip.onset[0] + SEGMENT_SECONDS + 0.2)
    axes.set_xlabel("seconds", color=MUTED)
    axes.set_title(short(performer), loc="left", size=11)
    axes.grid(axis="y")
