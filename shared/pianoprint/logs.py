"""A process's log, on standard error: one JSON object a line for a machine, or plain text for a person."""

import logging
import sys
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import Any

from pythonjsonlogger.json import JsonFormatter

from pianoprint.io.terminal import PlainFormatter
from pianoprint.settings import Settings

PACKAGES = ("pianoprint", "pianoprint_workers", "pianoprint_services")

request_id: ContextVar[str | None] = ContextVar("request_id", default=None)
job_id: ContextVar[str | None] = ContextVar("job_id", default=None)


def is_structured(settings: Settings) -> bool:
    return settings.log_format == "json" if settings.log_format else not sys.stderr.isatty()


def configure_logging(settings: Settings, *, service: str) -> None:
    """Send every library's warnings to the log. As JSON, it also gets a line for each request and job."""
    structured = is_structured(settings)
    handler = logging.StreamHandler()
    handler.setFormatter(
        _Lines(service) if structured else PlainFormatter("%(asctime)s %(levelname)s %(message)s")
    )
    logging.basicConfig(handlers=[handler], level=logging.WARNING, force=True)
    logging.captureWarnings(True)
    if structured:
        for package in PACKAGES:
            logging.getLogger(package).setLevel(logging.INFO)
        sys.excepthook = lambda *fault: logging.critical("The process failed.", exc_info=fault)


class _Lines(JsonFormatter):
    def __init__(self, service: str) -> None:
        super().__init__()
        self._service = service

    def add_fields(
        self, log_data: dict[str, Any], record: logging.LogRecord, message_dict: dict[str, Any]
    ) -> None:
        log_data["time"] = datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds")
        log_data |= {"level": record.levelname.lower(), "service": self._service, "logger": record.name}
        log_data |= {
            name: value
            for name, held in (("request_id", request_id), ("job", job_id))
            if (value := held.get())
        }
        super().add_fields(log_data, record, message_dict)
        # Celery attaches a task's whole context as `data`, and uvicorn a copy in terminal colours.
        for clutter in ("data", "color_message"):
            log_data.pop(clutter, None)
