"""Finding the catalogue, auditing a label, fencing a chunk and matching copies, without a server."""

import io
import os

import numpy as np
import pytest
from alembic import command, config
from archives import take, zipped
from sqlalchemy import MetaData, create_engine, make_url
from synthetic import play

from pianoprint.archive.batches import duplicates
from pianoprint.archive.batches.attributing import RowResult
from pianoprint.archive.batches.audit import audit
from pianoprint.archive.batches.batch import BatchRequest, Ruling
from pianoprint.archive.batches.chunks import CHUNK_ROWS, Chunks
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.intake import take_in
from pianoprint.archive.batches.review import decide
from pianoprint.archive.batches.store import StoredBatch
from pianoprint.archive.database.connection import MIGRATIONS, Database
from pianoprint.archive.jobs.leases import Leases
from pianoprint.archive.jobs.records import Records
from pianoprint.attribution.answer import Attribution
from pianoprint.errors import InputError
from pianoprint.io.zips import read_place
from pianoprint.limits import DEFAULT_LIMITS
from pianoprint.performance.notes import Performance
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from pianoprint_workers.queue.deletion import delete_job
from pianoprint_workers.tasks.batch import submit
from pianoprint_workers.tasks.batch_run import run_batch
from pianoprint_workers.tasks.kinds import Assignment

MUSIC = {"box/a.mid": b"A", "box/b.mid": b"B", "__MACOSX/box/._a.mid": b""}
BOTH = "file,pianist\na.mid,X\nb.mid,Y\n"


def intake(tmp_path, tables, **asked):
    source = io.BytesIO(zipped(MUSIC | tables))
    return take_in(source, BatchFolder(tmp_path), BatchRequest(**asked), None, DEFAULT_LIMITS)


@pytest.mark.parametrize(
    ("tables", "asked", "chosen"),
    [
        ({}, {}, None),
        ({"budget.csv": "item,price\ntape,3\n"}, {}, None),
        ({"budget.csv": "item,price\n", "papers/deep/list.csv": BOTH}, {}, "papers/deep/list.csv"),
        ({"some.csv": "file\na.mid\n", "z/all.CSV": BOTH}, {}, "z/all.CSV"),
        ({"checksums.csv": "file,md5\na.mid,1\nb.mid,2\n", "list.csv": BOTH}, {}, "list.csv"),
        ({"saved.csv": "file,performer,confidence,probability_1\na.mid,X,low,1\n"}, {}, None),
        ({"old.csv": BOTH, "x/new.csv": BOTH}, {"catalogue": "NEW.csv"}, "x/new.csv"),
        ({"list.csv": BOTH}, {"catalogue": "none"}, None),
        ({"list.csv": "Bestand\na.mid\n"}, {"file_column": "bestand"}, "list.csv"),
    ],
)
def test_catalogue_is_found_among_other_tables(tmp_path, tables, asked, chosen):
    found = intake(tmp_path, tables, **asked)
    assert found.catalogue == chosen
    assert [read_place(tmp_path / "files.zip", found.place(item)) for item in found.items] == [b"A", b"B"]


@pytest.mark.parametrize(
    ("tables", "asked", "cause"),
    [
        ({"list.csv": "Bestand\na.mid\n"}, {}, "no-header"),
        ({"list.csv": 'file,pianist\na.mid,"X\n'}, {}, "bad-table"),
        ({"old.csv": BOTH, "new.csv": BOTH}, {}, "two-catalogues"),
        ({"list.csv": BOTH}, {"performer_column": "who"}, "no-column"),
        ({}, {"file_column": "tape"}, "no-catalogue"),
    ],
)
def test_doubtful_catalogue_is_refused(tmp_path, tables, asked, cause):
    with pytest.raises(InputError) as refusal:
        intake(tmp_path, tables, **asked)
    assert refusal.value.cause == cause


def test_folder_keeps_names_that_are_not_utf8_and_fails_a_dead_link_alone(tmp_path):
    (folder := tmp_path / "music").mkdir()
    for name in (b"caf\xe8.mid", b"caf\xe9.mid"):
        (folder / os.fsdecode(name)).write_bytes(name)
    (folder / "gone.mid").symlink_to("nowhere")
    found = take_in(folder, BatchFolder(tmp_path), BatchRequest(), None, DEFAULT_LIMITS)
    assert [(item.file, item.status) for item in found.items] == [
        ("caf%e8.mid", "waiting"), ("caf%e9.mid", "waiting"), ("gone.mid", "failed"),
    ]  # fmt: skip


RANKING = {"Bill Evans": 0.8, "Art Tatum": 0.1999, "Tete Montoliú": 0.0001}


def answer(**changes):
    fields = {
        "performer": "Bill Evans", "confidence": "medium", "certainty": 0.7, "reasons": [], "mixed": False,
        "ranking": [{"performer": name, "probability": p} for name, p in RANKING.items()], "segments": [],
        "model": {"name": "m", "version": "1"}, "input": {"sha256": "", "notes": 900, "seconds": 90},
        "warnings": [],
    }  # fmt: skip
    return Attribution.model_validate(fields | changes)


def test_findings_and_their_order_of_attention():
    labels = ["MONTOLIU, Tete, 1933-1997", "art tatum", "Nobody Known", "The Bill Evans Trio"]
    audits = [audit(label, answer(certainty=0.3), list(RANKING)) for label in labels]
    assert [(found.finding, found.performer, found.probability) for found, _ in audits] == [
        ("doubts", "Tete Montoliú", 0.0001), ("unsure", "Art Tatum", 0.1999),
        ("unknown", None, None), ("agrees", "Bill Evans", 0.8),
    ]  # fmt: skip
    assert np.all(np.diff([attention for _, attention in audits]) < 0)


@pytest.mark.parametrize("changes", [{"mixed": True}, {"input": {"sha256": "", "notes": 9, "seconds": 2}}])
def test_music_that_cannot_be_judged_casts_no_doubt(changes):
    assert audit("Tete Montoliu", answer(**changes), list(RANKING))[0].finding == "unsure"


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else None
    return Settings(home=tmp_path, database_url=url)


@pytest.fixture
def database(settings):
    yield (database := Database(settings))
    database.close()


def test_stalled_claim_writes_nothing_and_deleting_leaves_nothing(settings, database):
    records = Records(database)
    files = zipped({f"{n:03}.mid": b"" for n in range(CHUNK_ROWS + 1)})
    job = submit(records, settings, BatchRequest(), io.BytesIO(files)).id
    Leases(database, settings.model_copy(update={"job_lease_seconds": -1}), "doomed").claim(job)
    stale = (old := Chunks(database, job, job, 1)).claim()
    (leases := Leases(database, settings, "healthy")).sweep()
    lease = leases.claim(job)
    again, second = (new := Chunks(database, job, job, 2)).claim(), new.claim()
    assert (again.first, second.first, new.claim(), old.claim()) == (1, CHUNK_ROWS + 1, None, None)

    def failed(chunk, why):
        return [
            RowResult(item.model_copy(update={"status": "failed", "error": why})) for item, _ in chunk.rows
        ]

    batch = StoredBatch(database, settings, job)
    decide(batch, 1, Ruling(action="corrected", performer="evans, bill", note="\0"), "Ana")
    assert not old.finish(stale, failed(stale, "stale"))
    assert new.finish(again, failed(again, "fresh"))
    assert not new.finish(again, failed(again, "twice"))
    assert [item.error for item in batch.items()] == ["fresh"] * CHUNK_ROWS + [None]
    assert batch.item(1).decision.performer == "Bill Evans"
    assert [row.number for row in batch.page(order="attention", offset=CHUNK_ROWS - 1).rows] == [32, 33]

    new.release()
    records.cancel(job)
    assert new.claim() is None
    leases.give_up(lease, "Stopped.", crashed=False)
    delete_job(database, settings, job)
    with database.transaction() as (connection, _):
        for table in ("jobs", "job_log", "batches", "batch_rows", "batch_chunks", "batch_decisions"):
            assert connection.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar() == 0
    assert not (settings.home / "batches" / job).exists()


def test_records_of_the_first_revision_open_whole(settings, database):
    url = settings.database_url and make_url(settings.database_url).set(drivername="postgresql+psycopg")
    engine = create_engine(url or f"sqlite:///{settings.home / 'jobs.sqlite'}")
    shown = {
        "id": "ab12", "kind": "training", "queue": "cpu", "state": "succeeded", "stage": "Publishing",
        "request": {"name": "Dvořák"}, "curves": {"loss": [[0.5, 2.0]]}, "progress": 1.0, "error": None,
        "result": {"model": "m", "version": "1"}, "cause": None, "worker": "w:1", "attempt": 2,
        "cancel_requested": False,
    }  # fmt: skip
    hidden = {"route": "cpu", "inputs": {"corpus": "c.zip"}, "crashes": 1, "sealed": True, "tidied": True}
    with engine.begin() as connection:
        options = config.Config(attributes={"connection": connection})
        options.set_main_option("script_location", str(MIGRATIONS))
        command.upgrade(options, "0001")
        (old := MetaData()).reflect(connection)
        jobs = old.tables["jobs"].insert().values(shown | hidden | {"created": 60.0, "lease_until": 0.0})
        connection.execute(jobs.values(started=61.0, ended=62.0))
        connection.execute(jobs.values(id="cd34", state="queued", created=70.0))
        connection.execute(
            old.tables["job_log"].insert().values(job="ab12", number=1, time=61.0, text="Began")
        )
    engine.dispose()

    waiting, ended = Records(database).newest()
    times = {
        "created": "1970-01-01T00:01:00Z",
        "started": "1970-01-01T00:01:01Z",
        "ended": "1970-01-01T00:01:02Z",
    }
    added = {"notice": None, "metrics": {"loss": 2.0}, "request_id": None}
    added |= dict.fromkeys(["submitted_by", "submitted_key", "cancelled_by", "cancelled_key"])
    assert ended.model_dump(mode="json") == shown | times | added
    assert list(map(str, Records(database).log("ab12"))) == ["1970-01-01T00:01:01Z Began"]
    assert Leases(database, settings, "new").claim(waiting.id).inputs == {"corpus": "c.zip"}


@pytest.mark.parametrize("settings", ["sqlite"], indirect=True)
def test_copies_are_found_across_chunks_and_heaps_and_conflicts_come_first(settings, database, monkeypatch):
    monkeypatch.setattr(duplicates, "BUCKET", 300)
    notes = play(0, 0, seconds=60)
    jitter = np.random.default_rng(0).normal(0, 0.005, (len(notes), 1)) * [1, 1, 0, 0]
    files = {f"{n:02}.mid": take(n) for n in range(1, 36)} | {
        "00.mid": write_midi(notes),
        "36.mid": write_midi(Performance.from_rows(notes.rows() + jitter + [1, 1, 2, 0])),
        "37.mid": write_midi(notes.between(20, 50)),
        "38.mid": take(1),
        "c.csv": 'file,pianist\n00.mid,Ann Lee\n36.mid,Bo Day\n01.mid,Cy Fox\n38.mid,"FOX, Cy"\n',
    }
    job = submit(Records(database), settings, BatchRequest(), io.BytesIO(zipped(files))).id
    Leases(database, settings, "here").claim(job)
    run_batch(Assignment({}, {}, settings.home, settings, lambda *_: None, lambda: None, job, 1))
    same = StoredBatch(database, settings, job).page(order="attention", only="same").rows
    assert {row.number: row.same_as for row in same} == {1: [2, 39], 2: [1, 39], 39: [1, 2], 3: [4], 4: [3]}
    assert [row.number for row in same if row.attention == 1] == [1, 2]
