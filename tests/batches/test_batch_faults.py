"""Matches as pairs, audits that check nothing, mixed recordings, and files that kill their process."""

import io
import os
import signal
import sys
from contextlib import closing

import numpy as np
import pytest
from archives import take, zipped
from synthetic import play

from pianoprint.archive.batches import attributing
from pianoprint.archive.batches.audit import audit
from pianoprint.archive.batches.batch import BatchRequest
from pianoprint.archive.batches.schema import batches, rows
from pianoprint.archive.batches.store import StoredBatch
from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.leases import Leases
from pianoprint.archive.jobs.records import Records
from pianoprint.attribution.answer import Attribution
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from pianoprint_workers.tasks import batch_run
from pianoprint_workers.tasks.batch import submit
from pianoprint_workers.tasks.kinds import Assignment

pytestmark = pytest.mark.slow


@pytest.fixture
def run(tmp_path):
    settings = Settings(home=tmp_path)

    def run(files, **asked):
        job = submit(Records(database), settings, BatchRequest(**asked), io.BytesIO(zipped(files))).id
        (leases := Leases(database, settings, "here")).succeed(
            leases.claim(job),
            batch_run.run_batch(
                Assignment({}, {}, tmp_path, settings, lambda *_: None, lambda: None, job, 1)
            ),
        )
        return StoredBatch(database, settings, job)

    with closing(Database(settings)) as database:
        yield run


TRACKS = [play(n, n, seconds=30) for n in range(3)]
SIDE = write_midi(
    Performance.from_rows(
        np.concatenate([t.rows() + n * np.array([40, 40, 0, 0]) for n, t in enumerate(TRACKS)])
    )
)
CUT = {"side.mid": SIDE} | {f"{n}.mid": write_midi(track) for n, track in enumerate(TRACKS)}
CUT["c.csv"] = "file,pianist\nside.mid,Ann Lee; Bo Day\n0.mid,Ann Lee\n1.mid,Bo Day Trio\n2.mid,Cy Fox\n"
SPANS = {
    "side.mid": SIDE,
    "c.csv": "file,pianist,start,end\nside.mid,Ann Lee; Bo Day,,\n"
    "side.mid,Ann Lee,0,40\nside.mid,Bo Day,40,80\nside.mid,Cy Fox,80,\n",
}
PAIRS = [([2, 3, 4], True), ([1], False), ([1], False), ([1], True)]


def matches(batch):
    return [(item.same_as, item.attention == 1) for item in batch.items()]


@pytest.mark.parametrize(("files", "kept"), [(CUT, True), (SPANS, False)])
def test_tracks_match_their_tape_side_and_not_each_other_in_old_batches_too(run, files, kept):
    batch = run(files)
    assert matches(batch) == PAIRS
    fresh = [item.attention for item in batch.items()]
    with batch.database.transaction() as (connection, _):  # as version 1 stored it
        connection.execute(batches.update().values(version=1))
        for number in range(1, 5):
            others = str([other for other in range(1, 5) if other != number])
            connection.execute(rows.update().filter_by(number=number).values(same_as=others, attention=1))
    if not kept:
        batch.delete_files()
    batch = StoredBatch(batch.database, batch.settings, batch.id)
    assert matches(batch) == PAIRS
    assert [item.attention for item in batch.items()] == pytest.approx(fresh, abs=1e-6)


@pytest.mark.parametrize(
    ("catalogue", "told"),
    [
        ("file,Wer spielt,Shelf\na.mid,Art Tatum,4", 'Columns passed over: "Wer spielt", "Shelf".'),
        ("file,Performer\na.mid,Various", 'no performer was read from the column "Performer"'),
        ("file,Performer\na.mid,Ann Lee", "the model knows none"),
        ("file,Performer\nb.mid,Art Tatum", "rows lack their files"),
        ("file,Played by\na.mid,Art Tatum", None),
    ],
)
def test_an_audit_that_checked_nothing_says_so(run, catalogue, told):
    batch = run({"a.mid": take(0), "c.csv": catalogue})
    warning = batch.describe().warning
    assert batch.job.result.get("warning") == warning
    assert warning.startswith("No label was checked") and told in warning if told else warning is None


def heard(*probabilities, notes=900, mixed=False):
    ranking = sorted(zip(probabilities, ["Ann", "Bo", "Cy"], strict=True), reverse=True)
    fields = {
        "performer": None, "confidence": "none", "certainty": 0 if mixed else 0.7, "reasons": [],
        "mixed": mixed, "ranking": [{"performer": name, "probability": p} for p, name in ranking],
        "segments": [], "model": {"name": "m", "version": "1"}, "warnings": [],
        "input": {"sha256": "", "notes": notes, "seconds": 90},
    }  # fmt: skip
    return Attribution.model_validate(fields)


@pytest.mark.parametrize(
    ("label", "second", "finding"),
    [
        ("Cy", heard(0.01, 0.98, 0.01), "doubts"),
        ("Bo", heard(0.01, 0.98, 0.01), "unsure"),
        ("Cy; Bo", heard(0.01, 0.98, 0.01), "unsure"),
        ("Cy", heard(0.01, 0.69, 0.3), "unsure"),
        ("Cy", heard(0.01, 0.98, 0.01, notes=9), "unsure"),
    ],
)
def test_a_label_is_doubted_where_it_fits_no_part_of_a_mixed_recording(label, second, finding):
    whole, first = heard(0.98, 0.01, 0.01, mixed=True), heard(0.99, 0.009, 0.001)
    assert audit(label, whole, ["Ann", "Bo", "Cy"], [first, second])[0].finding == finding


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")
@pytest.mark.parametrize("cores", [1, 2])
def test_a_file_that_kills_its_process_fails_its_own_row(run, monkeypatch, cores):
    read, files = attributing.read_recording, {f"{n:02}.mid": take(n % 2, seconds=6) for n in range(12)}

    def deadly(midi, **span):
        if midi == b"deadly":
            os.kill(os.getpid(), signal.SIGKILL)
        return read(midi, **span)

    monkeypatch.setattr(attributing, "read_recording", deadly)
    monkeypatch.setattr(batch_run, "cores", lambda: cores)
    batch = run(files | {"01.mid": b"deadly", "11.mid": b"deadly"})
    failed = {item.file: item.error for item in batch.items() if item.status != "attributed"}
    assert list(failed) == ["01.mid", "11.mid"]
    assert all("killed the process" in error for error in failed.values())


def test_a_real_tape_of_two_pianists_doubts_only_a_third(run, reference):
    def first(pianist):
        path = min((reference / "data/pijama/midi").glob(f"*/{pianist}/*/*"))
        return read_recording(path.read_bytes(), end=120).struck.rows()

    tape = np.concatenate([first("Art Tatum"), first("Bill Evans") + np.array([125, 125, 0, 0])])
    catalogue = "file,pianist\na.mid,Art Tatum\na.mid,Bill Evans\na.mid,Thelonious Monk"
    items = list(run({"a.mid": write_midi(Performance.from_rows(tape)), "c.csv": catalogue}).items())
    assert items[0].attribution.mixed
    assert [item.audit.finding for item in items] == ["unsure", "unsure", "doubts"]
