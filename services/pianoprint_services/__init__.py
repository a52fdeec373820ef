"""The ways in: the HTTP services and the command line."""

import pianoprint  # noqa: F401  (turns off BentoML's telemetry before any module here can import it)
