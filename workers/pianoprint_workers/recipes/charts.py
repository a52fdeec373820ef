"""The recipe for chord charts: the transformer, the n-gram heads and the maps."""

import logging
from collections.abc import Sequence

import torch

from pianoprint.charts.corpus import read_chart_corpus
from pianoprint.charts.linear import LinearHeads
from pianoprint.charts.model import LAYOUT, LINEAR, NETWORK, predict
from pianoprint.charts.tokens import tokens
from pianoprint.errors import InputError
from pianoprint.models.folder import array_bytes
from pianoprint.models.graphs import Graph
from pianoprint.models.manifest import Card, Manifest
from pianoprint_workers.charts.dataset import ChartDataset, Labels, labels_of, prepare
from pianoprint_workers.charts.fitting import fit_linear_heads
from pianoprint_workers.charts.mapping import make_atlas
from pianoprint_workers.charts.network import PRESETS, ChartNetwork
from pianoprint_workers.charts.training import Plan, train_network
from pianoprint_workers.networks.export import export
from pianoprint_workers.recipes.options import ChartOptions
from pianoprint_workers.recipes.provenance import provenance_of
from pianoprint_workers.recipes.run import Run

FEWEST_CHARTS = 4

log = logging.getLogger(__name__)


def train(run: Run, options: ChartOptions) -> tuple[Manifest, dict[str, bytes]]:
    run.report(0.0, "Reading the charts")
    corpus = read_chart_corpus(run.corpus, limits=run.settings)
    for problem in corpus.problems:
        log.warning("%s", problem)
    charts = corpus.charts
    if len(charts) < FEWEST_CHARTS:
        message = f"Training needs at least {FEWEST_CHARTS} chord charts, and this corpus has {len(charts)}."
        raise InputError(message, "too-few-charts")
    labels = [labels_of(chart, given) for chart, given in zip(charts, corpus.labels, strict=True)]
    dataset = prepare(charts, labels, fewest=options.fewest_charts)
    plan = Plan(PRESETS[options.preset], options.steps, options.masking, options.seed)
    steps = plan.steps_for(len(dataset))

    def progress(step: int, loss: float) -> None:
        run.report(0.05 + 0.65 * step / steps, "Training the transformer", {"loss": loss})

    graph = _exported(
        train_network(dataset, plan, checkpoint=run.work / "network.pt", progress=progress), dataset
    )
    run.report(0.75, "Fitting the n-gram heads")
    arrays = fit_linear_heads(dataset, seed=options.seed).arrays()
    run.report(0.85, "Drawing the maps")
    predictions = predict(charts, dataset.layout, Graph(graph), LinearHeads.from_arrays(arrays))
    files = {
        LAYOUT: dataset.layout.model_dump_json(indent=1).encode(),
        NETWORK: graph,
        LINEAR: array_bytes(arrays),
    }
    files |= make_atlas(charts, predictions, seed=options.seed, labels=labels)
    provenance = provenance_of("charts", options, corpus.sha256)
    return Manifest(kind="charts", card=_card(dataset, labels, options), provenance=provenance), files


def _exported(network: ChartNetwork, dataset: ChartDataset) -> bytes:
    longest = tokens(max(dataset.versions[0], key=lambda changes: len(changes.root)))[None]
    traced = longest.repeat(2, axis=1)  # an axis of length 1 would be fixed at that
    examples = [{"tokens": rows} for rows in (traced, longest, longest[:, :1])]
    return export(network, examples, {"tokens": {1: torch.export.Dim.DYNAMIC}})


def _card(dataset: ChartDataset, labels: Sequence[Labels], options: ChartOptions) -> Card:
    trained = dataset.layout.outputs
    heads = ", ".join(head.replace("_", " ") for head in trained)
    limits = [
        f"The {head.replace('_', ' ')} is left out: its labels do not give two values"
        + ("." if head == "year" else f" with {options.fewest_charts} charts each.")
        for head in sorted({head for each in labels for head in each} - trained.keys())
    ]
    description = (
        f"A chord-chart transformer with n-gram heads, trained on {len(dataset):,} charts. It tells: {heads}."
    )
    return Card(description=description, limits=limits)
