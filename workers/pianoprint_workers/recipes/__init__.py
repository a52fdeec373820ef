"""Recipes: the named ways to make a model. Checking a request here imports neither torch nor scikit-learn."""

import shutil
from collections.abc import Mapping
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import ValidationError

from pianoprint.errors import InputError
from pianoprint.models.family import Family
from pianoprint_workers.recipes.options import (
    BagOptions,
    ChartOptions,
    ContinuoOptions,
    CrnnOptions,
    EnrolOptions,
    MultiInputOptions,
    NetworkOptions,
    Options,
    QuickOptions,
    ResNetOptions,
)

if TYPE_CHECKING:
    from pianoprint_workers.recipes.run import Run

DEFAULT_RECIPE = "quick"


@dataclass(frozen=True)
class Recipe:
    name: str
    description: str
    options: type[Options]
    # Has `train(run, options)`. For performers it returns a Trained. For another family it returns
    # (Manifest, files by name), which are written as the model's folder.
    module: str
    needs_torch: bool = False  # such a recipe uses a GPU where there is one
    family: Family = "performers"

    def check(self, options: Mapping[str, Any]) -> Options:
        try:
            return self.options.model_validate(options)
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"]))
            why = f"it has {', '.join(self.options.model_fields)}"
            if fault["type"] != "extra_forbidden":
                why = f"{fault['input']!r} was given. {fault['msg']}"
            raise InputError(
                f'Recipe "{self.name}" cannot take option "{name}": {why}.', "bad-option"
            ) from None

    def make(self, run: "Run", options: Mapping[str, Any]) -> Path:
        """Train, calibrate, export and check a model, and return its folder, which lies in `run.work`.

        Called again with the same `run.work` after a crash, it goes on from its checkpoints.
        """
        checked, target = self.check(options), run.work / "model"
        if not target.exists():  # made again, it would be another version, and be published twice
            trained = import_module(f"{__name__}.{self.module}").train(run, checked)
            if self.family == "performers":
                from pianoprint_workers.recipes.saving import save_model

                save_model(run, trained, recipe=self.name, options=checked, target=target)
            else:
                from pianoprint.models.folder import write_model

                shutil.rmtree(draft := run.work / "draft", ignore_errors=True)
                write_model(draft, *trained).path.rename(target)
        return target


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("quick", "For a small corpus of any style. Takes about a minute.", QuickOptions, "quick"),
        Recipe("network", "Trains the default model's networks anew.", NetworkOptions, "network", True),
        Recipe("enrol", "Adds performers to a model, from three recordings each.", EnrolOptions, "enrol"),
        Recipe("bag-of-features", "The paper's classifiers, on patterns and voicings.", BagOptions, "bag"),
        Recipe("resnet", "The paper's ResNet, on piano rolls.", ResNetOptions, "rolls", True),
        Recipe("crnn", "The paper's recurrent network, on piano rolls.", CrnnOptions, "rolls", True),
        Recipe("multi-input", "A network for each of four domains.", MultiInputOptions, "multi_input", True),
        Recipe(
            "charts", "A transformer for chord charts, with maps.", ChartOptions, "charts", True, "charts"
        ),
        Recipe(
            "continuo",
            "Continuo players, by griffs and touch.",
            ContinuoOptions,
            "continuo",
            family="continuo",
        ),
    )
}


def find_recipe(name: str) -> Recipe:
    if (key := name.strip().lower()) not in RECIPES:
        raise InputError(
            f'No recipe "{name[:100]}". The recipes are: {", ".join(RECIPES)}.', "unknown-recipe"
        )
    return RECIPES[key]
