"""Trains the shipped models and writes them into the package. Run again, it goes on from its checkpoints."""

import argparse
import logging
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pianoprint.attribution.model import PerformerModel
from pianoprint.models.folder import ModelFolder, write_model
from pianoprint.settings import read_settings
from pianoprint.store.registry import SHIPPED
from pianoprint_workers.charts.standards import FEWEST_CHARTS
from pianoprint_workers.recipes import find_recipe
from pianoprint_workers.recipes.run import Run
from pianoprint_workers.shipped.cards import Reference, complete_manifest
from pianoprint_workers.shipped.charts import complete_chart_manifest, write_corpus

# Each model's recipe and options. All but `default` and `charts` are for the paper's twenty pianists.
MODELS: dict[str, tuple[str, dict[str, Any]]] = {
    "default": ("network", {"steps": 8000, "batch": 256, "fewest_recordings": 1}),
    "bag-of-features": ("bag-of-features", {"trials": 20}),
    "multi-input": ("multi-input", {"network": "habits"}),
    "resnet": ("resnet", {"network": "compact", "batch": 48, "minutes": 20}),
    "charts": ("charts", {"fewest_charts": FEWEST_CHARTS}),
}

log = logging.getLogger(__name__)


def ship(name: str, reference: Reference, work: Path) -> None:
    recipe, options = MODELS[name]
    if name not in ("default", "charts"):
        options = options | {"performers": reference.twenty}
    stages = [""]

    def report(progress: float, stage: str, metrics: Mapping[str, float] | None = None) -> None:
        if metrics or stage != stages[-1]:
            stages.append(stage)
            log.info("%s %3.0f%% %s %s", name, 100 * progress, stage, metrics or "")

    work.mkdir(parents=True, exist_ok=True)
    data = reference.folder
    corpus = write_corpus(data, work) if name == "charts" else data / "recordings.csv"
    folder = ModelFolder.open(find_recipe(recipe).make(Run(corpus, work, read_settings(), report), options))
    if name == "charts":
        manifest = complete_chart_manifest(folder.manifest, data, work)
    else:
        manifest = complete_manifest(PerformerModel(name, folder), reference)
    shutil.rmtree(SHIPPED / name, ignore_errors=True)
    write_model(SHIPPED / name, manifest, {file: folder.read(file) for file in folder.manifest.checksums})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds recordings.csv")
    parser.add_argument("names", nargs="*", default=list(MODELS), help="by default, all the models")
    parser.add_argument("--work", type=Path, default=Path("build/models"), help="where checkpoints are kept")
    asked = parser.parse_args()
    logging.basicConfig(format="%(asctime)s %(message)s")
    for logger in (log, logging.getLogger("pianoprint_workers")):
        logger.setLevel(logging.INFO)
    reference = Reference(asked.data)
    for name in asked.names:
        ship(name, reference, asked.work / name)


if __name__ == "__main__":
    main()
