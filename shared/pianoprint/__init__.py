"""Tell who is playing a piano recording, how sure that is, and why."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pianoprint.library.charts import analyse_charts as analyse_charts
    from pianoprint.library.collection import attribute_paths as attribute_paths
    from pianoprint.library.continuo import align_continuo as align_continuo
    from pianoprint.library.continuo import attribute_continuo as attribute_continuo
    from pianoprint.library.recording import attribute as attribute
    from pianoprint.library.recording import explain as explain
    from pianoprint.library.transcription import transcribe as transcribe

_HOMES = {
    "align_continuo": "pianoprint.library.continuo",
    "analyse_charts": "pianoprint.library.charts",
    "attribute": "pianoprint.library.recording",
    "attribute_continuo": "pianoprint.library.continuo",
    "attribute_paths": "pianoprint.library.collection",
    "explain": "pianoprint.library.recording",
    "transcribe": "pianoprint.library.transcription",
}

# Both libraries report usage by default, and read these switches when they are first imported.
os.environ["BENTOML_DO_NOT_TRACK"] = "true"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"


def __getattr__(name: str) -> Any:
    """Import on first use, so that the command line can print its help without loading NumPy."""
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
