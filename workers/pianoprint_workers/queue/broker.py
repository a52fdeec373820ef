"""The Celery application. A message is only a job's id, so losing or doubling one does no harm."""

from celery import Celery

from pianoprint.settings import Settings

TASK = "pianoprint.run_job"
REDIS_TIMEOUT = 3  # seconds


def queue_name(route: str) -> str:
    return f"pianoprint.{route}"


def celery_app(settings: Settings) -> Celery:
    """On Redis if there is one. Else the broker is in the worker's own memory, and fed from the records."""
    app = Celery("pianoprint", set_as_current=False)
    url = (settings.redis_url or "memory://localhost").replace("unix://", "redis+socket://", 1)
    timeouts = {"socket_timeout": REDIS_TIMEOUT, "socket_connect_timeout": REDIS_TIMEOUT, "max_retries": 0}
    app.conf.update(
        broker_url=url,
        broker_transport_options=timeouts if settings.redis_url else {"polling_interval": 0.1},
        # Unlike redis-py, Celery checks no certificate unless it is told to.
        broker_use_ssl={"ssl_cert_reqs": "required"} if url.startswith("rediss://") else False,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        accept_content=["json"],
        task_serializer="json",
        task_ignore_result=True,
        task_publish_retry=False,
        worker_prefetch_multiplier=1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )
    return app
