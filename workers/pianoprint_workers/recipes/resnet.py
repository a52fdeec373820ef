"""The `resnet` recipe."""

from pianoprint_workers.recipes.finishing import Trained
from pianoprint_workers.recipes.network_options import ResNetOptions
from pianoprint_workers.recipes.on_rolls import train_on_rolls
from pianoprint_workers.recipes.run import Run


def train(run: Run, options: ResNetOptions) -> Trained:
    return train_on_rolls(run, options, network=options.network)
