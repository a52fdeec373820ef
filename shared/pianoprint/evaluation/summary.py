"""An evaluation as titled tables of text, the same in a terminal and on a page."""

from collections.abc import Mapping
from dataclasses import dataclass

from pianoprint.evaluation.figures import Evaluation, Interval, Score

CONFUSIONS_SHOWN = 10


@dataclass(frozen=True)
class Section:
    title: str
    header: tuple[str, ...]
    rows: list[tuple[str, ...]]
    words: int = 1  # the leading columns that hold words; the rest hold numbers


def scope(evaluation: Evaluation) -> str:
    """One sentence on what was scored."""
    model = f'Model "{evaluation.model.name}" ({evaluation.model.version})' if evaluation.model else "A model"
    part = f"the {' and '.join(evaluation.splits)} recordings" if evaluation.splits else "every recording"
    among = f", among {len(evaluation.candidates)} candidates" if evaluation.candidates else ""
    return f"{model} on {part} of {evaluation.corpus or 'a corpus'}{among}."


def omissions(evaluation: Evaluation) -> list[str]:
    """Sentences on what the model learned from, to be read before any figure."""
    said = []
    if count := evaluation.left_out:
        said.append(f"Left out: {count:,} recording{'s' * (count != 1)} that the model learned from.")
    if not evaluation.recordings:
        said.append(
            "Nothing is left to score, so there is no accuracy. Use recordings that the model has not "
            "learned from, by performers whom it ranks."
        )
    return said + evaluation.caveats


def sections(evaluation: Evaluation) -> dict[str, Section]:
    """The tables that have any rows."""
    e = evaluation
    unscored = {"unknown to the model": e.strangers, "not a candidate": e.not_candidates}
    every = {
        "overall": _scores("Overall", "", {"scored": e} if e.recordings else {}),
        "context": _scores("By context", "context", e.by_context),
        "length": _scores("By length", "length", e.by_length),
        "confidence": Section(
            "By confidence",
            ("confidence", "recordings", "coverage", "precision", "95% interval"),
            [
                (name, f"{v.recordings:,}", share(v.coverage), share(v.precision), span(v.precision_interval))
                for name, v in e.by_confidence.items()
                if e.recordings
            ],
        ),
        "unscored": Section(
            "Not scored: the share at each confidence",
            ("performer", "recordings", *e.strangers.confidence),
            [
                (name, f"{group.recordings:,}", *map(share, group.confidence.values()))
                for name, group in unscored.items()
                if group.recordings
            ],
        ),
        "reliability": Section(
            f"Reliability: expected calibration error {share(e.calibration_error)}",
            ("probability", "recordings", "mean", "top-1", "95% interval"),
            [
                (
                    f"{b.lower:.1f} to {b.upper:.1f}",
                    f"{b.recordings:,}",
                    share(b.probability),
                    share(b.accuracy),
                    span(b.accuracy_interval),
                )
                for b in e.reliability
            ],
        ),
        "confusions": Section(
            "Commonest confusions",
            ("performer", "taken for", "recordings"),
            [(true, named, f"{count:,}") for true, named, count in e.confusions()[:CONFUSIONS_SHOWN]],
            words=2,
        ),
        "performers": _scores("By performer", "performer", e.by_performer),
    }
    return {name: section for name, section in every.items() if section.rows}


def share(value: float | None) -> str:
    return "-" if value is None else f"{value:.3f}"


def span(interval: Interval | None) -> str:
    return "-" if interval is None else f"{interval[0]:.3f} to {interval[1]:.3f}"


def _scores(title: str, kind: str, scores: Mapping[str, Score]) -> Section:
    return Section(
        title,
        (kind, "recordings", "top-1", "95% interval", "top-5", "95% interval"),
        [
            (
                name,
                f"{s.recordings:,}",
                share(s.accuracy),
                span(s.accuracy_interval),
                share(s.top5),
                span(s.top5_interval),
            )
            for name, s in scores.items()
        ],
    )
