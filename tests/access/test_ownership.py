"""Whose a job is, who is on record for it, and what is left of it on disk and in the cache."""

import io
import stat
import time
from contextlib import ExitStack, closing
from zipfile import ZipFile

import pytest
import redis
from alembic import command, config
from click.testing import CliRunner
from conftest import ROOT, client
from sqlalchemy import create_engine, make_url

from pianoprint.archive.access.caller import Caller, acting, digest
from pianoprint.archive.access.keys import Keys
from pianoprint.archive.database.connection import MIGRATIONS, Database
from pianoprint.archive.jobs.records import Records
from pianoprint.io.permissions import close_home
from pianoprint.settings import Settings
from pianoprint_services.cli import main

MIDI = (ROOT / "examples" / "blues.mid").read_bytes()


@pytest.fixture(scope="module")
def site(start_server):
    return start_server(serve_worker=False)


@pytest.fixture
def holder(site):
    with ExitStack() as stack:

        def holder(name, scope="attribute"):
            key = site.http.post("/v1/keys", json={"name": name, "scopes": [scope]}).json()["key"]
            return stack.enter_context(client(site.url, key))

        yield holder


def submit(http):
    with ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("blues.mid", MIDI)
    return http.post("/v1/batches", content=packed.getvalue()).raise_for_status().json()["id"]


def open_to_others(folder):
    return [path for path in (folder, *folder.rglob("*")) if path.stat().st_mode & 0o077]


def test_default_key_reaches_only_its_own(site, holder):
    ana, others = holder("Ana"), [holder("Ben"), holder("Tom", "train")]
    bens, job = submit(others[0]), submit(ana)
    paths = [f"/v1/jobs/{job}", f"/v1/jobs/{job}/log", f"/v1/jobs?before={job}", f"/v1/batches/{job}"]
    paths += [f"/v1/batches/{job}/rows{part}" for part in ("", "/1", "/1/midi", "/1/decisions")]
    for http in (ana, holder("Cy", "curate")):
        assert {http.get(path).status_code for path in paths} == {200}
    assert [batch["id"] for batch in others[0].get("/v1/batches?limit=1").json()["batches"]] == [bens]
    site.http.delete("/v1/keys/Ana").raise_for_status()
    for http in (*others, holder("Ana")):
        assert {http.get(path).status_code for path in paths} <= {403, 404}
        assert http.delete(paths[0]).status_code == 404
        assert job not in http.get("/v1/jobs").text + http.get("/v1/batches").text


def test_who_sent_cancelled_and_deleted_outlives_the_job(site, holder):
    dee, eve = holder("Dee"), holder("Eve", "curate")
    job = submit(dee)
    cancelled = eve.delete(f"/v1/jobs/{job}").json()
    assert (cancelled["submitted_by"], cancelled["cancelled_by"]) == ("Dee", "Eve")
    assert dee.delete(f"/v1/jobs/{job}").json()["cancelled_by"] == "Eve"
    eve.delete(f"/v1/batches/{job}/files").raise_for_status()
    site.http.delete(f"/v1/batches/{job}").raise_for_status()
    fields = ("job", "what", "submitted_by", "cancelled_by", "deleted_by")
    assert [tuple(map(one.get, fields)) for one in dee.get("/v1/deletions").json()["deletions"]] == [
        (job, "job", "Dee", "Eve", "owner"),
        (job, "files", "Dee", "Eve", "Eve"),
    ]
    assert holder("Flo").get("/v1/deletions").json() == {"deletions": []}


def test_upload_is_private_on_disk(site):
    job = submit(site.http)
    assert (site.home / "batches" / job / "files.zip").exists()
    assert open_to_others(site.home / "batches") == []
    assert stat.S_IMODE(site.home.stat().st_mode) == 0o700


@pytest.mark.parametrize(
    ("before", "foreign", "after"),
    [
        (0o755, False, (0o700, 0o700, 0o600)),
        (0o755, True, (0o755, 0o700, 0o600)),
        (0o2775, False, (0o2770, 0o2770, 0o660)),  # as Kubernetes mounts a volume
    ],
)
def test_older_home_is_closed(tmp_path, before, foreign, after):
    upload = tmp_path / "batches" / "files.zip"
    upload.parent.mkdir()
    upload.touch()
    if foreign:
        (tmp_path / "letters").mkdir()
    for path in (tmp_path, upload.parent):
        path.chmod(before)
    upload.chmod(0o664)
    close_home(tmp_path)
    assert tuple(stat.S_IMODE(path.stat().st_mode) for path in (tmp_path, upload.parent, upload)) == after


def test_keys_do_not_share_cached_answers(holder):
    gil, hal = holder("Gil"), holder("Hal")
    found = [http.post("/v1/cleanups", content=MIDI).headers["x-cache"] for http in (gil, gil, hal)]
    assert found == ["miss", "hit", "miss"]


@pytest.mark.parametrize("place", ["memory", "redis"])
def test_deleting_recordings_from_another_process_clears_the_cache(site, start_server, request, place):
    if place == "redis":
        url = request.getfixturevalue("redis_server").url
        site = start_server(serve_worker=False, redis_url=url)

    def look():
        return site.http.post("/v1/cleanups", content=MIDI).headers["x-cache"]

    site.http.delete(f"/v1/jobs/{(job := submit(site.http))}").raise_for_status()
    assert [look(), look()] == ["miss", "hit"]
    deleted = CliRunner().invoke(
        main, ["jobs", "delete", job, "--yes"], env={"PIANOPRINT_HOME": str(site.home)}
    )
    assert deleted.exit_code == 0, deleted.output
    if place == "redis":
        with redis.Redis.from_url(url) as store:
            deadline = time.monotonic() + 20
            while store.keys("pianoprint:answer:*") and time.monotonic() < deadline:
                time.sleep(0.1)
            assert store.keys("pianoprint:answer:*") == []
    assert look() == "miss"


@pytest.mark.parametrize("engine", ["sqlite", "postgresql"])
def test_records_of_the_last_release_open_with_no_owner(request, tmp_path, engine):
    url = request.getfixturevalue("postgres").new_database() if engine == "postgresql" else None
    old = create_engine(
        make_url(url).set(drivername="postgresql+psycopg") if url else f"sqlite:///{tmp_path}/jobs.sqlite"
    )
    with old.begin() as connection:
        options = config.Config(attributes={"connection": connection})
        options.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(options, "0005")
        connection.exec_driver_sql(
            "INSERT INTO jobs (id, kind, request, inputs, queue, route, state, progress, stage, curves,"
            " attempt, crashes, cancel_requested, sealed, tidied, created)"
            " VALUES ('abc', 'batch', '{}', '{}', 'cpu',"
            " 'cpu', 'succeeded', 1, '', '{}', 1, 0, false, false, true, 1)"
        )
        connection.exec_driver_sql(
            "INSERT INTO api_keys (id, name, digest, scopes, created)"
            f""" VALUES ('k1', 'Ana', '{digest("secret")}', '["attribute"]', 1)"""
        )
    old.dispose()
    with closing(Database(Settings(home=tmp_path, database_url=url))) as database:
        records, ana = Records(database), Keys(database).holders()[1][digest("secret")]

        def seen_by(caller):
            before = acting.set(caller)
            found = [(job.id, job.submitted_by) for job in records.newest()]
            acting.reset(before)
            return found

        assert (ana.name, seen_by(ana)) == ("Ana", [])
        assert seen_by(Caller("Cy", frozenset({"curate"}), "k2")) == [("abc", None)]
        records.delete("abc")
        [deletion] = records.deletions()
        assert (deletion.job, deletion.deleted_by.endswith("(command line)")) == ("abc", True)
