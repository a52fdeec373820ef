"""For `bentoml serve` and `bentoml build`: the gateway, and each service of a cluster."""

import os
import sys
from pathlib import Path

import bentoml
from bentoml._internal.utils.analytics.usage_stats import do_not_track

# The `bentoml` command has read this switch and kept the answer, but has sent nothing yet.
# This comes first, since it would also report a failure below.
os.environ["BENTOML_DO_NOT_TRACK"] = "true"
do_not_track.cache_clear()

# A Bento runs the code that it was built from, and so do its workers, whatever else is installed.
SOURCES = ("shared", "workers", "services")
paths = [str(Path(__file__).resolve().parent / folder) for folder in SOURCES]
sys.path[:0] = paths
os.environ["PYTHONPATH"] = os.pathsep.join(filter(None, [*paths, os.environ.get("PYTHONPATH")]))

from pianoprint_services.bento import supervised  # noqa: E402

image = (
    bentoml.images.Image(lock_python_packages=False)  # requirements.lock has the versions
    .build_include(*SOURCES, "pyproject.toml", "requirements.lock", "README.md", "LICENSE")
    .python_packages("bentoml")  # what follows this runs once uv is there
    .run("uv pip install --constraint src/requirements.lock ./src")
    .run("uv pip install --no-deps transkun==2.0.1")  # for its weights alone
)

gateway = supervised("gateway", image)
cleanup = supervised("cleanup", image)
features = supervised("features", image)
models = supervised("models", image)
charts = supervised("charts", image)
transcription = supervised("transcription", image)

# What bentofile.yaml names. `bentoml build` ignores a service on its command line, so `--arg` chooses.
choices = {
    "gateway": gateway,
    "cleanup": cleanup,
    "features": features,
    "models": models,
    "charts": charts,
    "transcription": transcription,
}
if (choice := getattr(bentoml.use_arguments(), "service", "gateway")) not in choices:
    sys.exit(f'There is no service "{choice}". Choose from: {", ".join(choices)}.')
default = choices[choice]
