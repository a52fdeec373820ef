"""Two real workers share a batch, and the one that leads it is killed."""

import io
import os
import subprocess
import sys
import time
from contextlib import ExitStack, closing, suppress

import psutil
from archives import take, zipped
from sqlalchemy import select

from pianoprint.archive.batches.batch import BatchRequest
from pianoprint.archive.batches.chunks import CHUNK_ROWS
from pianoprint.archive.batches.schema import chunks
from pianoprint.archive.batches.store import StoredBatch
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs import workers
from pianoprint.archive.jobs.records import Records
from pianoprint.logs import request_id
from pianoprint.settings import Settings
from pianoprint_workers.tasks.batch import submit

FILES = 8 * CHUNK_ROWS


def test_shared_batch_outlives_a_kill_with_no_row_lost_or_redone(tmp_path, postgres):
    settings = Settings(home=tmp_path, database_url=postgres.new_database(), job_lease_seconds=3)
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(settings)))
        records, processes = Records(database), {}
        for _ in range(2):
            command = [sys.executable, "-m", "pianoprint_services.cli", "worker"]
            worker = stack.enter_context(subprocess.Popen(command, env=os.environ | settings.variables()))
            stack.callback(worker.kill)
            processes[str(worker.pid)] = worker

        def until(look):
            deadline = time.monotonic() + 180
            while True:
                with database.transaction() as (connection, now):
                    if look(connection, now):
                        return
                assert time.monotonic() < deadline
                time.sleep(0.02)

        takes = [take(n, seconds=6) for n in range(5)]
        files = zipped({f"{n:03}.mid": takes[n % 5] for n in range(FILES)})
        until(lambda connection, now: len(workers.alive(connection, now)) == 2)
        stack.callback(request_id.reset, request_id.set("tapes"))
        job = submit(records, settings, BatchRequest(), io.BytesIO(files)).id
        done = select(chunks.c.holder).where(chunks.c.done)
        until(lambda connection, _: connection.scalar(done.where(chunks.c.holder == job)))
        leader = processes[records.get(job).worker.rpartition(":")[2]]
        [runner] = psutil.Process(leader.pid).children()
        # Held still, so that the batch cannot end before the other worker has started. The lock keeps it
        # from being caught in the middle of a claim.
        with database.transaction() as (connection, _):
            connection.exec_driver_sql("LOCK TABLE batch_chunks")
            runner.suspend()
        try:
            until(lambda connection, _: connection.scalar(done.where(chunks.c.holder != job)))
        finally:
            leader.kill()
            with suppress(psutil.NoSuchProcess):
                runner.kill()
        batch = StoredBatch(database, settings, job)
        before = [item for item in batch.items() if item.attribution]
        assert 0 < len(before) < FILES

        until(lambda *_: records.get(job).ended)
        assert [(found.id, found.state, found.attempt) for found in records.newest()] == [
            (job, "succeeded", 2)
        ]
        after = list(batch.items())
        with database.transaction() as (connection, _):
            assert set(connection.scalars(select(jobs.c.request_id).filter_by(parent=job))) == {"tapes"}
    assert [item.file for item in after] == [f"{n:03}.mid" for n in range(FILES)]
    assert len({item.attribution.input.sha256 for item in after}) == 5
    assert all(item.attribution == after[n % 5].attribution for n, item in enumerate(after))
    assert all(after[item.number - 1].attributed == item.attributed for item in before)
