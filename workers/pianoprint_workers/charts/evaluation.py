"""Measures the chart model on iRb, in five folds by tune. Run again, it goes on from its checkpoints."""

import argparse
import hashlib
import logging
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import torch

from pianoprint.arrays import Floats
from pianoprint.charts.changes import Changes
from pianoprint.charts.linear import LinearHeads
from pianoprint.charts.model import Layout
from pianoprint.charts.tokens import OPENS, tokens
from pianoprint_workers.charts.baseline import baseline_scores
from pianoprint_workers.charts.dataset import ChartDataset, prepare
from pianoprint_workers.charts.fitting import fit_linear_heads
from pianoprint_workers.charts.folds import FOLDS, folds
from pianoprint_workers.charts.network import PRESETS, ChartNetwork
from pianoprint_workers.charts.standards import FEWEST_CHARTS, Standards
from pianoprint_workers.charts.training import Plan, train_network, with_key

PROLIFIC = 10  # charts
SHIPPED = "Shipped combination"
YEAR = "Year, mean error"
Scores = dict[str, Floats]  # by head
Outcomes = dict[str, list[float]]  # by measure, an error or a hit for each chart that has the label

log = logging.getLogger(__name__)


def network_scores(network: ChartNetwork, layout: Layout, changes: Changes, key: int | None = None) -> Scores:
    """The form is judged with the sections hidden, since they are its label."""
    rows = torch.from_numpy(tokens(changes)).repeat(2, 1, 1)
    rows[1, :, OPENS] = 0
    with torch.no_grad():
        output = network(rows if key is None else with_key(rows, torch.tensor([key, key]))).numpy()
    (marked, _), (bare, _) = map(layout.split, output)
    return {head: (bare if head == "form" else marked)[head] for head in marked}


@dataclass(frozen=True)
class Results:
    dataset: ChartDataset
    outcomes: dict[str, Outcomes]

    def add(self, method: str, chart: int, scores: Scores, *, key: int | None = None) -> None:
        """`key` replaces the chart's own, for another version of the tune."""
        layout, outcomes = self.dataset.layout, self.outcomes.setdefault(method, defaultdict(list))
        truth = {head: labels[chart] for head, labels in self.dataset.targets.items()}
        truth |= {} if key is None else {"tonality": key}
        if not np.isnan(truth["year"]):
            outcomes[YEAR].append(
                abs(scores["year"][0] - layout.year_centre - layout.year_spread * truth["year"])
            )
        for head, name in (("tonality", "Key and mode"), ("form", "Form"), ("genre", "Genre")):
            if truth[head] >= 0:
                outcomes[name].append(scores[head].argmax() == truth[head])
        composers = self.dataset.targets["composer"]
        prolific = np.bincount(composers[composers >= 0]) >= PROLIFIC
        if truth["composer"] >= 0 and prolific[truth["composer"]]:
            ahead = scores["composer"] >= scores["composer"][truth["composer"]]
            outcomes["Composer, first"].append(ahead[prolific].sum() == 1)
            outcomes["Composer, top five"].append(ahead[prolific].sum() <= 5)
            outcomes["Composer, top five of all"].append(ahead.sum() <= 5)


def evaluate(data: Path, work: Path, plan: Plan, *, comparisons: bool = True) -> dict[str, Outcomes]:
    """By method. Without `comparisons`, only the networks of the shipped combination are trained."""
    standards = Standards.read(data)
    dataset = prepare(standards.charts, standards.labels, fewest=FEWEST_CHARTS)
    layout, fold, results = dataset.layout, folds(standards.charts, seed=plan.seed), Results(dataset, {})
    work /= hashlib.sha256(fold.tobytes()).hexdigest()[:8]  # other folds' networks have met these tunes
    work.mkdir(parents=True, exist_ok=True)

    def trained(name: str, training: ChartDataset, plan: Plan) -> ChartNetwork:
        log.info("Training %s", name)
        return train_network(training, plan, checkpoint=work / f"{name}.pt")

    def blended(network: ChartNetwork, linear: LinearHeads, changes: Changes) -> Scores:
        return layout.blend(network_scores(network, layout, changes), linear.scores(changes))

    for number in range(FOLDS):
        held, training = fold == number, dataset[fold != number]
        network, linear = (
            trained(f"masked-{number}", training, plan),
            fit_linear_heads(training, seed=plan.seed),
        )
        if comparisons:
            unmasked = trained(f"unmasked-{number}", training, replace(plan, masking=0))
            baseline = baseline_scores(dataset, held)
        for row, chart in enumerate(np.flatnonzero(held).tolist()):
            changes = dataset.versions[0][chart]
            heard, counted = network_scores(network, layout, changes), linear.scores(changes)
            results.add(SHIPPED, chart, layout.blend(heard, counted))
            if not comparisons:
                continue
            plain = network_scores(unmasked, layout, changes)
            results.add("N-grams alone", chart, counted)
            results.add("Transformer alone", chart, heard)
            results.add("Transformer alone, no masking", chart, plain)
            results.add("Combination, no masking", chart, layout.blend(plain, counted))
            results.add("Ridge baseline", chart, {head: scores[row] for head, scores in baseline.items()})
            results.add(
                "Shipped, simplified charts", chart, blended(network, linear, dataset.versions[1][chart])
            )
            if (twin := standards.twins[chart]) and twin.key:
                changes = Changes.of(twin)
                key = 12 * twin.key.minor + (twin.key.tonic - changes.first_root) % 12
                results.add("Shipped, iReal Pro's charts", chart, blended(network, linear, changes), key=key)
    if comparisons:
        network = trained("as-in-paper", dataset, replace(plan, as_in_paper=True))
        for chart, (changes, key) in enumerate(
            zip(dataset.versions[0], dataset.targets["tonality"], strict=True)
        ):
            results.add(
                "Transformer, the paper's protocol", chart, network_scores(network, layout, changes, int(key))
            )
    return results.outcomes


def table(outcomes: dict[str, Outcomes]) -> str:
    measures = sorted(outcomes[SHIPPED], key=lambda measure: (measure != YEAR, measure[0] != "K", measure))

    def line(cells: Sequence[object]) -> str:
        return "| " + " | ".join(map(str, cells)) + " |"

    def means(each: Outcomes) -> list[str]:
        return [f"{np.mean(each[measure]):.{2 if measure == YEAR else 3}f}" for measure in measures]

    rows = [[method, *means(each)] for method, each in outcomes.items()]
    counts = ["Charts scored", *(len(outcomes[SHIPPED][measure]) for measure in measures)]
    return "\n".join(
        [line(["Method", *measures]), line(["---"] * len(counts)), *map(line, rows), line(counts)]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds charts/irb")
    parser.add_argument(
        "--work", type=Path, default=Path("build/chart-folds"), help="where checkpoints are kept"
    )
    parser.add_argument("--preset", choices=list(PRESETS), default="compact")
    parser.add_argument("--seed", type=int, default=0, help="fixes the folds and the training")
    asked = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    plan = Plan(PRESETS[asked.preset], seed=asked.seed)
    print(table(evaluate(asked.data, asked.work / f"{asked.preset}-{asked.seed}", plan)))


if __name__ == "__main__":
    main()
