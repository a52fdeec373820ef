"""Linear weights on a recording's counted habits and, optionally, on its signature."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from pianoprint.arrays import Floats
from pianoprint.models.folder import Arrays

CUES = 2


@dataclass(frozen=True)
class Description:
    """Some music, a row at a time."""

    signature: Floats  # it has no columns where the weights do not use it
    habits: Any  # sparse, as a vocabulary weighs them


@dataclass(frozen=True)
class Linear:
    """The outputs are a score for each performer, and then the cues."""

    on_signature: Floats  # (signature, outputs)
    on_habits: Floats  # (habits, outputs)
    bias: Floats  # (outputs,)

    def outputs(self, description: Description) -> Floats:
        signature = description.signature @ self.on_signature
        return np.asarray(signature + description.habits @ self.on_habits + self.bias)

    def arrays(self) -> Arrays:
        """A byte for each habit's weight is ample, since thousands of them are summed."""
        scale = np.abs(self.on_habits).max(axis=0, initial=1e-9) / 127
        on_habits = np.rint(self.on_habits / scale).astype(np.int8)
        return {"on_signature": self.on_signature, "on_habits": on_habits, "scale": scale, "bias": self.bias}

    @classmethod
    def from_arrays(cls, arrays: Arrays) -> Self:
        return cls(
            arrays["on_signature"], arrays["on_habits"] * arrays["scale"].astype(np.float32), arrays["bias"]
        )
