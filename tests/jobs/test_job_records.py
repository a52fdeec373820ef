"""The rules of the records, on SQLite and on PostgreSQL."""

import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from itertools import pairwise
from types import SimpleNamespace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory

from pianoprint.archive.counts import count_jobs
from pianoprint.archive.database import schema
from pianoprint.archive.database.connection import MIGRATIONS, Database
from pianoprint.archive.jobs import dispatch, subjobs, workers
from pianoprint.archive.jobs.leases import Leases
from pianoprint.archive.jobs.records import Records, new_id
from pianoprint.errors import InputError, NotFoundError
from pianoprint.settings import Settings
from pianoprint_workers.queue.maintenance import Maintenance
from pianoprint_workers.queue.runner_output import extend


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(home=tmp_path, database_url=url, job_max_attempts=2)


@pytest.fixture
def database(settings):
    database = Database(settings)
    yield database
    database.close()


@pytest.fixture
def records(database):
    return Records(database)


@pytest.fixture
def leases(database, settings):
    return Leases(database, settings, "healthy")


@pytest.fixture
def doomed(database, settings):
    """A worker whose leases have lapsed as soon as it takes them."""
    return Leases(database, settings.model_copy(update={"job_lease_seconds": -1}), "doomed")


def add(records, queue="cpu", **options):
    return records.add(new_id(), "training", {"name": "Dvořák"}, {}, queue=queue, **options).id


@pytest.mark.slow
def test_processes_that_start_together_migrate_to_the_schema(settings, database):
    script = (
        "import sys, alembic.command; from pianoprint.archive.database.connection import Database;"
        "from pianoprint.settings import Settings; database = Database(Settings()); print(flush=True);"
        "sys.stdin.read()\nwith database.transaction(): pass"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    starts = [
        subprocess.Popen([sys.executable, "-c", script], env=settings.variables(), **pipes) for _ in "abc"
    ]
    for start in starts:
        start.stdout.readline()
    for start in starts:
        start.stdin.close()
    assert [start.wait(60) for start in starts] == [0, 0, 0]
    for package in ("access", "batches", "webhooks"):
        import_module(f"pianoprint.archive.{package}.schema")
    with database.transaction() as (connection, _):
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []
        connection.exec_driver_sql("UPDATE alembic_version SET version_num = '9999'")
    assert ScriptDirectory(str(MIGRATIONS)).get_current_head() == schema.REVISION
    with pytest.raises(InputError, match=r"format 9999.*Upgrade"):
        Records(Database(settings)).newest()


def test_only_one_of_many_claims_wins(records, leases):
    job = add(records)
    with ThreadPoolExecutor(4) as threads:
        assert sum(lease is not None for lease in threads.map(leases.claim, [job] * 8)) == 1


def test_stalled_attempt_can_neither_write_nor_publish(records, leases, doomed):
    job = add(records)
    stale = doomed.claim(job)
    assert "stopped answering" in records.get(job).notice
    leases.sweep(sparing=job)
    assert records.get(job).state == "running"
    leases.sweep()
    fresh = leases.claim(job)
    assert not doomed.renew(stale, ["from the dead"], progress=0.9)
    assert not doomed.seal(stale)
    doomed.fail(stale, "too late", "internal")
    leases.sweep()
    found = records.get(job)
    assert (found.state, found.attempt, found.progress, found.worker) == ("running", 2, 0, "healthy")
    assert leases.seal(fresh)
    assert "from the dead" not in [line.text for line in records.log(job)]


def test_crashes_are_capped_but_orderly_stops_are_not(records, leases, doomed):
    job = add(records)
    for _ in range(3):
        leases.give_up(leases.claim(job), "Stopped.", crashed=False)
    for state in ("queued", "failed"):
        doomed.claim(job)
        leases.sweep()
        assert records.get(job).state == state
    assert records.get(job).cause == "crashed"


def test_cancelling_and_publishing_exclude_each_other(records, leases, doomed):
    waiting, orphaned, running, publishing = (add(records) for _ in range(4))
    doomed.claim(orphaned)
    assert [records.cancel(job).state for job in (waiting, waiting, orphaned)] == ["cancelled"] * 3
    assert leases.claim(waiting) is None

    lease = leases.claim(running)
    assert records.cancel(running).state == "running"
    assert not leases.renew(lease)
    assert not leases.seal(lease)
    leases.give_up(lease, "Stopped.", crashed=False)
    assert records.get(running).state == "cancelled"

    assert leases.seal(leases.claim(publishing))
    with pytest.raises(InputError, match="already publishing"):
        records.cancel(publishing)


def test_message_is_sent_once_and_again_only_if_an_idle_worker_missed_it(database, records):
    cpu, gpu = add(records), add(records, "gpu", torch=True)
    add(records, reserve=60)

    def relayed(**options):
        sent = []
        dispatch.relay(database, lambda *message: sent.append(message), shared=True, **options)
        return sent

    assert relayed(idle=[], patience=0) == [(cpu, "training", "cpu"), (gpu, "training", "gpu.torch")]
    time.sleep(0.01)
    assert relayed(idle=[], patience=0) == relayed(idle=["cpu"], patience=60) == []
    assert relayed(idle=["cpu"], patience=0) == [(cpu, "training", "cpu")]


def test_job_that_no_worker_can_take_says_why(database, records):
    plain, torch, gpu = add(records), add(records, torch=True), add(records, "gpu", torch=True)
    assert "No worker is running" in records.get(plain).notice
    workers.register(database, "small", ["cpu"], 60, True)
    assert records.get(plain).notice is None
    assert "has torch" in records.get(torch).notice
    assert "No GPU worker" in records.get(gpu).notice
    workers.register(database, "small", ["cpu"], 0, True)
    assert "No worker is running" in records.get(plain).notice


def test_log_keeps_its_newest_lines_whatever_they_hold(records, leases):
    job = add(records)
    leases.renew(leases.claim(job), [*map(str, range(2500)), "a\x00b\udcff\x1b[2J" + "c" * 9999])
    lines = records.log(job)
    assert (len(lines), lines[0].text, lines[-1].number) == (2000, "501", 2502)
    assert lines[-1].text.startswith(r"a\x00b\udcff\x1b[2Jccc")
    assert len(lines[-1].text) < 2100
    assert records.log(job, after=2501) == lines[-1:]
    with pytest.raises(NotFoundError):
        records.log("a\x00")


def test_pages_and_counts(database, records, leases):
    first, second, third = (add(records) for _ in range(3))
    leases.succeed(leases.claim(first), {"version": "1"})
    assert [job.id for job in records.newest(limit=2)] == [third, second]
    assert [job.id for job in records.newest(before=second)] == [first]
    assert [job.result for job in records.newest(state="succeeded")] == [{"version": "1"}]
    counts = {group.state: (group.jobs, group.started_within[-1]) for group in count_jobs(database)[0]}
    assert counts == {"queued": (2, 0), "succeeded": (1, 1)}


def test_long_curve_stays_short_and_spans_the_whole_job():
    curve = []
    for step in range(1, 2001):
        curve = extend(curve, step / 2000, step)
    steps = [value for _, value in curve]
    assert (len(steps), steps[0], steps[-1]) == (200, 1, 2000)
    assert max(after - before for before, after in pairwise(steps)) < 30


def test_a_machine_that_wakes_does_not_count_its_other_workers_as_crashed(
    database, settings, records, leases, doomed, monkeypatch
):
    def maintenance():
        return Maintenance(None, database, settings, leases, SimpleNamespace(job=None))

    slept, job, clock = maintenance(), add(records), time.time
    doomed.claim(job)
    monkeypatch.setattr(time, "time", lambda: clock() + 3600)
    slept._sweep()
    assert records.get(job).state == "running"
    maintenance()._sweep()
    assert records.get(job).state == "queued"


def test_a_job_borrows_only_idle_workers_of_its_own_queue(database, records):
    for name, queue in [("a", "cpu"), ("b", "cpu"), ("c", "transcription"), ("d", "transcription")]:
        workers.register(database, name, [queue], 60, True)
    Leases(database, Settings(), "c").claim(parent := add(records, "transcription"))
    subjobs.add(database, parent, "batch", 10)
    sent = []
    dispatch.relay(database, lambda *message: sent.append(message[1:]), idle=[], shared=True, patience=0)
    assert sent == [("batch", "transcription")]
