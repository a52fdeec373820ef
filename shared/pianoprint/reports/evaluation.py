"""An evaluation as a page, with its confusion matrix and reliability plot."""

from functools import partial

from matplotlib.axes import Axes
from matplotlib.collections import PatchCollection
from matplotlib.colors import to_rgba
from matplotlib.patches import Rectangle

from pianoprint.evaluation.figures import Bin, Evaluation
from pianoprint.evaluation.summary import omissions, scope, sections, share, span
from pianoprint.reports.page import ACCENT, FAULT, INK, MUTED, plot, render

COUNTS_FIT = 40  # performers; past this a cell is too small to hold its count


def evaluation_page(evaluation: Evaluation) -> str:
    matrix = reliability = None
    if evaluation.recordings:
        confusion = evaluation.confusion
        names = sorted(set(confusion).union(*confusion.values()))
        side = min(13, 2 + 0.26 * len(names))
        matrix = plot(
            partial(_draw_confusion, confusion, names, side),
            inches=(side, side),
            description="Confusion matrix of who played against who was ranked first",
        )
        reliability = plot(
            partial(_draw_reliability, evaluation.reliability),
            inches=(4.4, 4.4),
            description="Share of right answers against the probability that the model gave",
        )
    return render(
        "evaluation.html",
        title="Evaluation",
        evaluation=evaluation,
        scope=scope(evaluation),
        omissions=omissions(evaluation),
        sections=sections(evaluation),
        failures=[(failure.file, failure.error) for failure in evaluation.failures],
        matrix=matrix,
        reliability=reliability,
        share=share,
        span=span,
    )


def _draw_confusion(
    confusion: dict[str, dict[str, int]], names: list[str], inches: float, axes: Axes
) -> None:
    places = {name: place for place, name in enumerate(names)}
    cells, colours = [], []
    for true, row in confusion.items():
        total = sum(row.values())
        for named, count in row.items():
            x, y, part = places[named], places[true], count / total
            cells.append(Rectangle((x - 0.5, y - 0.5), 1, 1))
            # One mistake among many right answers must still show.
            colours.append(to_rgba(ACCENT if true == named else FAULT, 0.2 + 0.8 * part))
            if len(names) <= COUNTS_FIT:
                ink = "white" if part > 0.6 else INK
                axes.text(x, y, str(count), ha="center", va="center", color=ink, size=8)
    axes.add_collection(PatchCollection(cells, facecolors=colours, linewidths=0))
    size = min(9, 46 * inches / len(names))
    labels = [name if len(name) <= 40 else name[:39] + "…" for name in names]
    axes.set_xticks(range(len(names)), labels, rotation=90, size=size)
    axes.set_yticks(range(len(names)), labels, size=size)
    last = len(names) - 0.5
    axes.set(xlim=(-0.5, last), ylim=(last, -0.5), xlabel="ranked first", ylabel="played by", aspect="equal")
    axes.grid()


def _draw_reliability(bins: list[Bin], axes: Axes) -> None:
    stated, right = [b.probability for b in bins], [b.accuracy for b in bins]
    most = max(b.recordings for b in bins)
    axes.plot([0, 1], [0, 1], color=MUTED, linestyle="--", linewidth=0.8)
    lows, highs = zip(*(b.accuracy_interval for b in bins), strict=True)
    axes.vlines(stated, lows, highs, color=ACCENT, alpha=0.45, linewidth=1.2)
    axes.scatter(stated, right, [14 + 150 * b.recordings / most for b in bins], color=ACCENT, zorder=3)
    axes.set(xlim=(-0.04, 1.04), ylim=(-0.04, 1.04), aspect="equal")
    axes.set(xlabel="probability of the first answer", ylabel="share that were right")
    axes.grid()
