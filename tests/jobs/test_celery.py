"""The workers as Celery's own commands see them, and `celery worker` as one of them."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing

import pytest
from celery import Celery
from watching import gone, running, until

from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs.records import Records, new_id
from pianoprint.settings import Settings

pytestmark = pytest.mark.slow

CELERY = [sys.executable, "-m", "celery", "-A", "pianoprint_workers.app"]
PIANOPRINT = [sys.executable, "-m", "pianoprint_services.cli"]


class Site:
    """A home folder, and the commands that are run on it."""

    def __init__(self, stack, settings):
        self.stack, self.environment = stack, os.environ | settings.variables()
        self.database = stack.enter_context(closing(Database(settings)))
        self.records = Records(self.database)

    def run(self, *command):
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=60)

    def start(self, *command):
        process = self.stack.enter_context(subprocess.Popen(command, env=self.environment))
        self.stack.callback(process.kill)
        return process

    def submit(self, corpus, *options):
        self.run(*PIANOPRINT, "train", corpus, "--name", "mine", "--detach", *options).check_returncode()
        return self.records.newest()[0].id

    def ended(self, job):
        until(lambda: self.records.get(job).ended)
        return self.records.get(job)


@pytest.fixture
def site(tmp_path, redis_server):
    with ExitStack() as stack:
        # So long a lease that no message is sent a second time during a test.
        yield Site(stack, Settings(home=tmp_path, redis_url=redis_server.url, job_lease_seconds=600))


@pytest.fixture
def client(redis_server):
    with Celery(broker=redis_server.url, set_as_current=False) as app:
        yield app


@pytest.mark.parametrize("command", [[*PIANOPRINT, "worker"], [*CELERY, "worker"]], ids=["ours", "celery"])
def test_busy_worker_shows_its_job_leaves_the_next_and_hands_back_on_sigterm(site, client, players, command):
    job = site.submit(players)
    worker = site.start(*command)
    [work] = until(lambda: running(worker, "runner"))
    work.suspend()  # so that the job lasts as long as the test needs it
    site.records.add(new_id(), "study", {}, {}, queue="cpu")

    answer = site.run(*CELERY, "inspect", "active", "--json", "--timeout", "2")
    [(node, [task])] = json.loads(answer.stdout).items()
    assert (task["name"], task["args"]) == ("pianoprint.training", [job])
    inspect = client.control.inspect([node], timeout=10)
    assert inspect.ping() == {node: {"ok": "pong"}}
    assert {"pianoprint.training", "pianoprint.study", "pianoprint.batch"} <= set(inspect.registered()[node])
    assert inspect.reserved() == {node: []}
    with client.connection() as connection:
        assert connection.default_channel.queue_purge("pianoprint.cpu") == 1

    worker.terminate()
    work.terminate()
    work.resume()
    assert worker.wait(20) == 0
    gone([work])
    assert site.records.get(job).state == "queued"


def test_message_left_by_the_last_release_runs_its_job(site, client):
    job = site.records.add(new_id(), "batch", {}, {}, queue="cpu").id  # with no rows, so it ends at once
    client.send_task("pianoprint.run_job", [job], queue="pianoprint.cpu")
    with site.database.transaction() as (connection, _):
        connection.execute(jobs.update().values(sent=time.time()))
    worker = site.start(*PIANOPRINT, "worker")
    assert site.ended(job).cause == "unknown-batch"
    client.control.shutdown()
    assert worker.wait(20) == 0


def test_celery_worker_needs_no_redis_and_refuses_what_it_cannot_do(tmp_path, players):
    with ExitStack() as stack:
        site = Site(stack, Settings(home=tmp_path))
        assert "one job at a time" in site.run(*CELERY, "worker", "--concurrency", "2").stderr
        assert 'No queue "gpus"' in site.run(*CELERY, "worker", "-Q", "gpus").stderr
        job = site.submit(players, "--recipe", "enrol")
        site.start(*CELERY, "worker")
        assert site.ended(job).state == "succeeded"


def test_wrong_setting_is_named_without_a_traceback():
    variables = os.environ | {"PIANOPRINT_REDIS_URL": "nonsense"}
    ended = subprocess.run([*CELERY, "report"], env=variables, capture_output=True, text=True, timeout=60)
    assert ended.returncode == 1
    assert ended.stderr.startswith("PIANOPRINT_REDIS_URL cannot be used")
