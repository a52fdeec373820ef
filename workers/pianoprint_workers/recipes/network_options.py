"""What the recipes of the paper's networks can be told."""

from pianoprint_workers.recipes.options import TrainingOptions


class ResNetOptions(TrainingOptions):
    pass


class CrnnOptions(TrainingOptions):
    pass


class MultiInputOptions(TrainingOptions):
    pass
