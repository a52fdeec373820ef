"""The `multi-input` recipe."""

from pianoprint_workers.recipes.finishing import Trained
from pianoprint_workers.recipes.network_options import MultiInputOptions
from pianoprint_workers.recipes.on_habits import train_on_habits
from pianoprint_workers.recipes.on_rolls import train_on_rolls
from pianoprint_workers.recipes.run import Run


def train(run: Run, options: MultiInputOptions) -> Trained:
    if options.network == "habits":
        return train_on_habits(run, options)
    return train_on_rolls(run, options, network=options.network, domains=True)
