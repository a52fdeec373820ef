"""pianoprint worker"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from pianoprint_services.cli.output import remark

if TYPE_CHECKING:
    from pianoprint.archive.jobs.job import Queue

QUEUES = click.Choice(["cpu", "gpu"], case_sensitive=False)  # those that take training


@click.command()
@click.option(
    "--queue",
    "queues",
    type=click.Choice([*QUEUES.choices, "transcription"], case_sensitive=False),
    multiple=True,
    default=["cpu"],
    show_default=True,
    help="The queue to take jobs from. Repeat it for several.",
)
def worker(queues: tuple[Queue, ...]) -> None:
    """Run queued jobs, one at a time, until Ctrl-C."""
    import logging
    from contextlib import nullcontext

    from pianoprint.logs import configure_logging, is_structured
    from pianoprint.settings import read_settings
    from pianoprint_workers.queue.probes import answering
    from pianoprint_workers.queue.worker import Worker

    settings = read_settings()
    configure_logging(settings, service="worker")
    (log := logging.getLogger("pianoprint_workers")).setLevel(logging.INFO)
    running = Worker(settings)
    checks = {"/livez": running.why_stuck, "/readyz": running.why_unready}
    with answering(settings.host, settings.worker_port, checks) if settings.worker_port else nullcontext():
        greeting = f"Worker {running.name} takes jobs from the {' and the '.join(queues)} queue"
        if is_structured(settings):
            log.info("%s.", greeting)
        else:
            remark(f"{greeting} (Ctrl-C stops it).")
        running.run(queues)
