"""Tell who is playing a piano recording, how sure that is, and why."""

import os

# Both libraries report usage by default, and read these switches when they are first imported.
os.environ["BENTOML_DO_NOT_TRACK"] = "true"
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
