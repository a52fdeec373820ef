"""pianoprint worker"""

from __future__ import annotations

from typing import TYPE_CHECKING

import click

from pianoprint_services.cli.output import remark

if TYPE_CHECKING:
    from pianoprint.jobs.job import Queue

QUEUES = click.Choice(["cpu", "gpu"], case_sensitive=False)


@click.command()
@click.option(
    "--queue",
    "queues",
    type=QUEUES,
    multiple=True,
    default=["cpu"],
    show_default=True,
    help="The queue to take jobs from. Repeat it for both.",
)
def worker(queues: tuple[Queue, ...]) -> None:
    """Run queued jobs, one at a time, until Ctrl-C."""
    import logging

    from pianoprint.settings import read_settings
    from pianoprint_workers.queue.worker import Worker, sees_gpu

    running = Worker(read_settings(), queues)
    if "gpu" in queues and not sees_gpu():
        remark("Warning: torch sees no GPU here, so this worker will run the gpu queue's jobs on its CPU.")
    remark(f"Worker {running.name} takes jobs from the {' and the '.join(queues)} queue (Ctrl-C stops it).")
    logging.getLogger("pianoprint_workers").setLevel(logging.INFO)
    running.run()
