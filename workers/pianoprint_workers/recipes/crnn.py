"""The `crnn` recipe."""

from pianoprint_workers.recipes.finishing import Trained
from pianoprint_workers.recipes.network_options import CrnnOptions
from pianoprint_workers.recipes.on_rolls import train_on_rolls
from pianoprint_workers.recipes.run import Run


def train(run: Run, options: CrnnOptions) -> Trained:
    return train_on_rolls(run, options, network="crnn")
