"""The quota, the retention period, and deletion."""

import io
import json
import os
import socket
import time
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from zipfile import ZipFile

import pytest
from click.testing import CliRunner

from pianoprint.archive.batches.batch import BatchRequest
from pianoprint.archive.batches.schema import decisions
from pianoprint.archive.counts import chunks_left
from pianoprint.archive.database.connection import Database
from pianoprint.archive.database.errors import RecordsError
from pianoprint.archive.database.schema import jobs
from pianoprint.archive.jobs.records import Records, new_id
from pianoprint.catalogue.item import Decision
from pianoprint.io.disk import DiskFullError
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from pianoprint.store.quota import check_room, measure
from pianoprint.store.registry import Registry
from pianoprint_services.cli import main
from pianoprint_workers.queue.retention import clear_out
from pianoprint_workers.tasks import batch

GIB, DAY = 2**30, 86400


@pytest.fixture(scope="module")
def packed(players):
    with ZipFile(file := io.BytesIO(), "w") as archive:
        for path in players.rglob("*.mid"):
            archive.write(path, path.relative_to(players))
    return file.getvalue()


@pytest.fixture
def database(tmp_path):
    with closing(Database(Settings(home=tmp_path))) as database:
        yield database


def sized(path, size=1):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)  # sparse, so it takes no room
    return path


def job_of(database, kind, *, ended_days_ago=None):
    job = Records(database).add(new_id(), kind, {}, {}, queue="cpu").id
    if ended_days_ago is not None:
        with database.transaction() as (connection, now):
            ending = {"state": "succeeded", "ended": now - ended_days_ago * DAY, "tidied": True}
            connection.execute(jobs.update().filter_by(id=job).values(ending))
    return job


def test_use_is_counted_by_kind_to_the_byte(tmp_path):
    files = {"corpora/zips/a.zip": 1, "batches/1/files.zip": 20, "studies/2/tables/t.csv": 300}
    files |= {"models/versions/3/m.onnx": 4000, "corpora/scratch/4/draft.zip": 50_000, "work/5/1/a": 50_000}
    for name, size in files.items():
        sized(tmp_path / name, size)
    result = CliRunner().invoke(main, ["storage", "--format", "json"], env={"PIANOPRINT_HOME": str(tmp_path)})
    use = json.loads(result.stdout)
    assert [use[kind] for kind in ("corpora", "batches", "studies", "models", "total")] == [
        1,
        20,
        300,
        4000,
        4321,
    ]
    check_room(settings := Settings(home=tmp_path, storage_bytes=5000), 679)
    with pytest.raises(DiskFullError, match=r"680 more bytes.*PIANOPRINT_STORAGE_BYTES"):
        check_room(settings, 680)


def test_the_default_quota_comes_on_top_of_what_an_earlier_release_stored(tmp_path):
    sized(tmp_path / "corpora/zips/old.zip", 80 * GIB)
    check_room(settings := Settings(home=tmp_path), 50 * GIB)
    sized(tmp_path / "corpora/zips/new.zip", 50 * GIB)
    with pytest.raises(DiskFullError):
        check_room(settings, 0)
    assert measure(Settings(home=tmp_path, storage_bytes=GIB)).quota == GIB


def test_commands_keep_to_the_quota_too(tmp_path, players):
    settings = Settings(home=tmp_path, storage_bytes=1000)
    with pytest.raises(DiskFullError):
        Corpora(tmp_path, settings).add("players", players)
    Registry(tmp_path).export("bag-of-features", model := io.BytesIO())
    model.seek(0)
    with pytest.raises(DiskFullError):
        Registry(tmp_path).import_zip("copy", model, limits=settings)
    assert measure(settings).total == 0


def test_a_full_server_stores_nothing_more_but_reads_and_deletes(start_server, packed):
    server = start_server(storage_bytes=len(packed) * 3 // 2, serve_worker=False)
    http, training = server.http, {"corpus": "one", "name": "mine", "recipe": "quick"}
    http.put("/v1/corpora/one", content=packed).raise_for_status()
    assert http.put("/v1/corpora/two", content=iter([packed])).status_code == 507
    for route in ("corpora", "models"):
        with socket.create_connection(("127.0.0.1", server.port), timeout=20) as connection:
            head = f"PUT /v1/{route}/two HTTP/1.1\r\nHost: 127.0.0.1:{server.port}\r\n"
            head += f"Authorization: Bearer {server.key}\r\n"
            connection.sendall(f"{head}Content-Length: {len(packed)}\r\n\r\n".encode())
            assert connection.recv(12) == b"HTTP/1.1 507"  # before a byte of the body
    job = http.post("/v1/training-jobs", json=training).raise_for_status().headers["location"]
    assert http.put("/v1/corpora/one", content=packed).status_code == 507  # the job holds the old one
    assert http.delete(f"{job}/record").status_code == 409
    http.delete(job).raise_for_status()

    sized(server.home / "studies/1/report.html", len(packed))
    for route, body in (("training-jobs", training), ("studies", {"corpus": "one"})):
        response = http.post(f"/v1/{route}", json=body)
        assert (response.status_code, "PIANOPRINT_STORAGE_BYTES" in response.text) == (507, True)
    assert http.put("/v1/corpora/one", content=packed).status_code == 200  # it takes no more room
    with http.stream("GET", "/v1/models/bag-of-features/export") as export:
        assert export.status_code == 200
    assert [http.delete(url).status_code for url in (f"{job}/record", "/v1/corpora/one")] == [204, 204]
    use = http.get("/v1/storage").json()
    assert (use["corpora"], use["total"], http.get("/v1/jobs").json()["jobs"]) == (0, len(packed), [])


def test_only_jobs_that_ended_and_were_last_reviewed_long_ago_expire(tmp_path, database):
    study, forgotten, reviewed = (
        job_of(database, kind, ended_days_ago=40) for kind in ("study", "batch", "batch")
    )
    recent, waiting = job_of(database, "training", ended_days_ago=29), job_of(database, "training")
    with database.transaction() as (connection, _):
        for job, number, days in ((forgotten, 1, 31), (reviewed, 1, 29), (reviewed, 2, 35)):
            when = datetime.now(UTC) - timedelta(days)
            entry = Decision(action="rejected", performer=None, reviewer="a", time=when).model_dump_json()
            connection.execute(decisions.insert().values(batch=job, number=number, turn=1, entry=entry))
    going = [
        sized(tmp_path / f"studies/{study}/report.html"),
        sized(tmp_path / f"batches/{forgotten}/files.zip"),
    ]
    staying = [sized(tmp_path / f"batches/{reviewed}/files.zip"), sized(tmp_path / "models/versions/1/a")]
    clear_out(database, Settings(home=tmp_path))
    assert len(Records(database).newest()) == 5
    clear_out(database, Settings(home=tmp_path, retention_days=30))
    assert {job.id for job in Records(database).newest()} == {reviewed, recent, waiting}
    assert [path for path in going + staying if path.exists()] == staying


def test_what_a_killed_process_left_is_swept(tmp_path, database, packed):
    settings = Settings(home=tmp_path)
    corpora, pinned = Corpora(tmp_path, settings), []
    for holder in ("examples-killed", job_of(database, "training"), "examples-now"):
        for path in tmp_path.glob("corpora/pins/*"):
            os.utime(path, (0, time.time() - DAY))
        corpora.put("players", io.BytesIO(packed), replace=True)
        pinned.append(corpora.pin("players", holder))
    corpora.delete("players")
    drafts = [sized(tmp_path / name) for name in ("tmp/old", "tmp/new", "models/scratch/1/model.zip")]
    for path in (drafts[0], drafts[2].parent):
        os.utime(path, (0, time.time() - DAY))
    clear_out(database, settings)
    assert [path.exists() for path in pinned + drafts] == [False, True, True, False, True, False]


def test_batch_whose_commit_was_lost_is_swept_and_no_other(tmp_path, database, packed, monkeypatch):
    settings, records = Settings(home=tmp_path), Records(database)

    def submit():
        before = set(tmp_path.glob("batches/*/files.zip"))
        with suppress(RecordsError):
            batch.submit(records, settings, BatchRequest(), io.BytesIO(packed))
        [made] = set(tmp_path.glob("batches/*/files.zip")) - before
        return made

    def unanswered(*arguments, **options):
        Records.add(records, *arguments, **options)
        raise RecordsError("The connection broke during the commit.")

    unrestored = submit()
    monkeypatch.setattr(records, "add", unanswered)
    stored, lost, recent = submit(), submit(), submit()
    assert chunks_left(database) == {"cpu": 4}
    with database.transaction() as (connection, _):
        connection.execute(jobs.delete().where(jobs.c.id != stored.parent.name))
    for path in (
        path for kept in (unrestored, stored, lost) for path in (kept.parent, *kept.parent.iterdir())
    ):
        os.utime(path, (0, time.time() - DAY))
    clear_out(database, settings)
    assert [kept.exists() for kept in (unrestored, stored, lost, recent)] == [True, True, False, True]
    records.cancel(stored.parent.name)
    assert chunks_left(database) == {}


def test_the_command_deletes_only_an_ended_job_and_asks_first(tmp_path, database):
    def delete(*arguments, typed=""):
        variables = {"PIANOPRINT_HOME": str(tmp_path)}
        return CliRunner().invoke(main, ["jobs", "delete", *arguments], typed, variables).exit_code

    ended, waiting = job_of(database, "study", ended_days_ago=1), job_of(database, "study")
    report = sized(tmp_path / f"studies/{ended}/report.html")
    assert (delete(waiting, "--yes"), delete(ended, typed="n\n"), report.exists()) == (1, 1, True)
    assert (delete(ended.upper(), typed="y\n"), report.exists()) == (0, False)
    assert [job.id for job in Records(database).newest()] == [waiting]
