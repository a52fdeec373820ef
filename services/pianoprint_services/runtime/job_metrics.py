"""Prometheus metrics of the queue, read from the job records at each scrape."""

from collections.abc import Iterator
from itertools import product
from typing import get_args

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.registry import Collector

from pianoprint.archive.counts import WAIT_BOUNDS, chunks_left, count_jobs
from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.job import ENDED, Queue
from pianoprint_workers.tasks.kinds import MODULES


class JobMetrics(Collector):
    def __init__(self, database: Database) -> None:
        self._database = database

    def collect(self) -> Iterator[Metric]:
        up = ("pianoprint_job_records_up", "Whether the job records could be read.")
        try:
            groups, workers = count_jobs(self._database)
            left = chunks_left(self._database)
        except OSError:
            yield GaugeMetricFamily(*up, value=0)
            return
        yield GaugeMetricFamily(*up, value=1)

        def by_queue(name: str, meaning: str) -> GaugeMetricFamily:
            return GaugeMetricFamily(name, meaning, labels=["queue"])

        depth = by_queue("pianoprint_queue_depth", "Jobs that wait.")
        oldest = by_queue("pianoprint_queue_oldest_seconds", "The age of the oldest job that waits.")
        running = by_queue("pianoprint_jobs_running", "Jobs that a worker holds.")
        chunks = by_queue("pianoprint_batch_chunks_left", "Chunks that batches have yet to do.")
        alive = by_queue("pianoprint_workers", "Workers that are alive.")
        waits = HistogramMetricFamily(
            "pianoprint_job_wait_seconds", "Time from submission to first start.", labels=["queue"]
        )
        for queue in get_args(Queue):
            here = [group for group in groups if group.queue == queue]
            queued = [group for group in here if group.state == "queued"]
            depth.add_metric([queue], sum(group.jobs for group in queued))
            oldest.add_metric([queue], max((group.oldest for group in queued), default=0))
            running.add_metric([queue], sum(group.jobs for group in here if group.state == "running"))
            chunks.add_metric([queue], left[queue])
            alive.add_metric([queue], workers[queue])
            bounds = [*(str(float(bound)) for bound in WAIT_BOUNDS), "+Inf"]
            buckets = [(bound, sum(g.started_within[i] for g in here)) for i, bound in enumerate(bounds)]
            waits.add_metric([queue], buckets, sum(group.waited for group in here))

        outcomes = CounterMetricFamily("pianoprint_jobs", "Jobs that have ended.", labels=["kind", "outcome"])
        for labels in product(MODULES, ENDED):
            outcomes.add_metric(labels, sum(g.jobs for g in groups if (g.kind, g.state) == labels))
        crashes = sum(group.crashes for group in groups)
        resumed = CounterMetricFamily(
            "pianoprint_job_resumptions", "Jobs queued again after a crash.", crashes
        )
        yield from (depth, oldest, running, chunks, alive, waits, outcomes, resumed)
