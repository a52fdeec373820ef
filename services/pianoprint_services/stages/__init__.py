"""The stages of the pipeline. The gateway calls each directly, or it runs as a service of its own."""

from importlib import import_module
from typing import Any


def start_stage(name: str) -> Any:
    """Make `NameStage`, from the module of that name. No other stage is imported."""
    return getattr(import_module(f"{__name__}.{name}"), f"{name.title()}Stage")()
