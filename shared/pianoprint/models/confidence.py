"""The levels of confidence. Alone here, since answers use them without loading NumPy."""

from typing import Literal

Confidence = Literal["high", "medium", "low", "none"]
