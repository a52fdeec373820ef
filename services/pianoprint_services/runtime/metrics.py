"""Prometheus metrics. Every label takes its values from a fixed set, so the series stay few."""

import os

from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram, ProcessCollector, generate_latest
from prometheus_client.multiprocess import MultiProcessCollector

SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.015, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_registry = CollectorRegistry()
ProcessCollector(registry=_registry)

REQUESTS = Counter(
    "pianoprint_requests", "Requests answered.", ("route", "method", "status"), registry=_registry
)
REQUEST_SECONDS = Histogram(
    "pianoprint_request_seconds", "Time to answer a request.", ("route",), buckets=SECONDS, registry=_registry
)
STAGE_SECONDS = Histogram(
    "pianoprint_stage_seconds", "Time spent in each stage.", ("stage",), buckets=SECONDS, registry=_registry
)
UPLOADS = Gauge(
    "pianoprint_uploads_in_hand", "Uploads not yet answered.", multiprocess_mode="livesum", registry=_registry
)
CACHE_LOOKUPS = Counter("pianoprint_cache_lookups", "Cache hits and misses.", ("result",), registry=_registry)
CACHE_ERRORS = Counter("pianoprint_cache_errors", "Calls to Redis that failed.", registry=_registry)
ATTRIBUTIONS = Counter("pianoprint_attributions", "Attributions given.", ("confidence",), registry=_registry)
REFUSALS = Counter("pianoprint_refusals", "Requests refused.", ("cause",), registry=_registry)
SERVICE_CALLS = Counter(
    "pianoprint_service_calls",
    "Calls to a service: answered, refused for their input, or failed (down, overloaded or crashed).",
    ("service", "outcome"),
    registry=_registry,
)
TRANSCRIPTIONS = Counter(
    "pianoprint_transcriptions", "Audio files that a request waited for.", ("outcome",), registry=_registry
)
TRANSCRIPTIONS_IN_HAND = Gauge(
    "pianoprint_transcriptions_in_hand",
    "Audio files that are being transcribed, or wait for it.",
    multiprocess_mode="livesum",
    registry=_registry,
)
TRANSCRIPTION_SECONDS = Histogram(
    "pianoprint_transcription_seconds",
    "Time to transcribe a file, without its wait.",
    buckets=(0.5, 1, 2.5, 5, 10, 20, 40, 80, 160),
    registry=_registry,
)
TRANSCRIBED_AUDIO_SECONDS = Counter(
    "pianoprint_transcribed_audio_seconds", "The length of the audio transcribed.", registry=_registry
)


def current() -> CollectorRegistry:
    """The metrics, summed over the processes where several share a folder for them."""
    if "PROMETHEUS_MULTIPROC_DIR" not in os.environ:
        return _registry
    summed = CollectorRegistry()
    MultiProcessCollector(summed)  # type: ignore[no-untyped-call]
    return summed


def exposition() -> bytes:
    return generate_latest(current())
