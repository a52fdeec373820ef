"""The Celery application. A message is only a job's id, so losing or doubling one does no harm."""

from collections.abc import Callable
from importlib.util import find_spec
from typing import get_args

from celery import Celery
from kombu.exceptions import OperationalError
from redis.exceptions import RedisError

from pianoprint.archive.jobs.job import Queue, State, route
from pianoprint.settings import Settings
from pianoprint_workers.tasks.kinds import MODULES

PREFIX = "pianoprint."  # of the names of tasks and of queues
ANY_KIND = "run_job"  # the task in the messages that release 0.2 left in Redis
REDIS_TIMEOUT = 3  # seconds


class JobFailedError(Exception):
    """Makes a failed job a failed task in Celery's monitors."""


def celery_app(settings: Settings, run: Callable[[str], State | None]) -> Celery:
    """On Redis if there is one. Else the broker is in the worker's own memory, and fed from the records."""
    app, shared = Celery("pianoprint"), bool(settings.redis_url)
    app.set_default()  # which is where Celery's other threads look for the tasks
    url = (settings.redis_url or "memory://localhost").replace("unix://", "redis+socket://", 1)
    timeouts = {"socket_timeout": REDIS_TIMEOUT, "socket_connect_timeout": REDIS_TIMEOUT, "max_retries": 0}
    app.conf.update(
        broker_url=url,
        broker_transport_options=timeouts if shared else {"polling_interval": 0.1},
        # Unlike redis-py, Celery checks no certificate unless it is told to.
        broker_use_ssl={"ssl_cert_reqs": "required"} if url.startswith("rediss://") else False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_publish_retry=False,
        task_default_queue=PREFIX + "cpu",
        # With the job in a thread, the worker can answer `celery inspect` meanwhile.
        worker_pool="threads" if shared else "solo",
        worker_concurrency=1,
        worker_prefetch_multiplier=1,
        worker_disable_prefetch=shared,  # a busy worker leaves the next job to an idle one
        worker_enable_remote_control=shared,
        worker_send_task_events=shared,
        worker_hijack_root_logger=False,
    )

    def run_job(job: str) -> State | None:
        if (state := run(job)) == "failed":
            raise JobFailedError(f"`pianoprint jobs show {job}` says why.")
        return state

    for kind in (*MODULES, ANY_KIND):
        app.task(name=PREFIX + kind, shared=False, lazy=False, throws=(JobFailedError,))(run_job)
    return app


def select_routes(app: Celery) -> list[str]:
    """Listen on all routes of the chosen queues that this machine can serve, and return them."""
    chosen = {name.removeprefix(PREFIX).partition(".")[0] for name in app.amqp.queues.consume_from}
    queues: tuple[Queue, ...] = get_args(Queue)
    if unknown := chosen.difference(queues):
        raise SystemExit(f'No queue "{min(unknown)}". Choose from {", ".join(queues)}.')
    torch = {False, find_spec("torch") is not None}
    routes = sorted(route(queue, torch=needed) for queue in queues if queue in chosen for needed in torch)
    app.amqp.queues.select([PREFIX + name for name in routes])
    return routes


def send(app: Celery, job: str, kind: str, route: str) -> None:
    try:
        app.send_task(PREFIX + kind, [job], queue=PREFIX + route)
    except (OperationalError, RedisError) as error:
        raise ConnectionError(f"Queued jobs wait until Redis is back: {error}") from error
