"""Audio in batches: read in place or from a zip, transcribed once, and confined to the allowed folders."""

import hashlib
import io
import os
import signal
import sys
import time
from contextlib import closing

import pytest
from archives import take, zipped

from pianoprint.archive.batches import transcribing
from pianoprint.archive.batches.archive_roots import allowed_folder, open_original
from pianoprint.archive.batches.batch import BatchRequest
from pianoprint.archive.batches.folder import BatchFolder
from pianoprint.archive.batches.intake import take_in
from pianoprint.archive.batches.results import export_batch
from pianoprint.archive.batches.store import StoredBatch
from pianoprint.archive.database.connection import Database
from pianoprint.archive.jobs.leases import Leases
from pianoprint.archive.jobs.records import Records
from pianoprint.catalogue.exports import FORMATS
from pianoprint.errors import InputError, NotFoundError
from pianoprint.limits import Limits
from pianoprint.settings import Settings
from pianoprint_workers.queue.deletion import delete_job
from pianoprint_workers.tasks import batch_run
from pianoprint_workers.tasks.batch import release, submit
from pianoprint_workers.tasks.kinds import Assignment
from tests import sounds

forks = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def lay(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def intake(tmp_path, source, roots=None, **limits):
    (kept := tmp_path / "kept").mkdir()
    return take_in(source, BatchFolder(kept), BatchRequest(), None, Limits(**limits), roots)


@pytest.mark.parametrize("form", ["folder", "zip"])
def test_midi_is_preferred_to_its_audio_and_every_other_file_is_reported(tmp_path, form):
    files = dict.fromkeys(["x.wav", "x.mid", "y.FLAC", "z.mov", "a.jpg", "b.JPG", "t.ape", "._y.wav"], b"?")
    files |= {
        "old/w.wav": b"?",
        "new/w.mid": b"?",
        "list.csv": "file\nx.wav\ny\nw.wav\n",
        "bills.csv": "a,b\n",
    }
    source = lay(tmp_path / "tapes", files) if form == "folder" else io.BytesIO(zipped(files))
    found = intake(tmp_path, source)
    assert [item.file for item in found.items] == ["x.mid", "y.FLAC", "new/w.mid", "old/w.wav", "z.mov"]
    assert [group.files for group in found.passed_over] == [
        ["a.jpg", "b.JPG"], ["t.ape"], ["x.wav"], ["bills.csv"],
    ]  # fmt: skip


def test_audio_in_place_is_not_copied_or_counted(tmp_path):
    folder = lay(tmp_path / "tapes", {f"{n}.wav": os.urandom(5000) for n in range(3)})
    found = intake(tmp_path, folder, [tmp_path], max_zip_bytes=100, max_zip_files=1)
    assert [item.status for item in found.items] == ["waiting"] * 3
    assert sum(path.stat().st_size for path in (tmp_path / "kept").iterdir()) < 100


def test_nothing_leads_out_of_the_allowed_roots(tmp_path):
    root = lay(tmp_path / "tapes", {"box/in.wav": b"?", "own.mid": b"?"})
    outside = lay(tmp_path / "tapes-private", {"s.wav": b"?", "s.mid": b"?", "s.csv": "file\nin.wav\n"})
    links = {
        "dir": outside,
        "a.wav": outside / "s.wav",
        "m.mid": outside / "s.mid",
        "ok.mid": root / "own.mid",
    }
    for name, target in links.items():
        (root / "box" / name).symlink_to(target)
    os.mkfifo(root / "box/pipe.mid")
    for name in (outside, root / "box/dir", root / "../tapes-private", tmp_path / "absent", tmp_path):
        with pytest.raises(InputError) as refusal:
            allowed_folder(str(name), [root])
        assert refusal.value.cause == "outside-roots"
    with pytest.raises(InputError, match="PIANOPRINT_ARCHIVE_ROOTS"):
        allowed_folder(str(root), [])

    found = intake(tmp_path, allowed_folder(str(root / "box"), [root]), [root])
    assert {item.file: item.status for item in found.items} == {
        **dict.fromkeys(["a.wav", "dir", "m.mid", "pipe.mid"], "failed"),
        **dict.fromkeys(["in.wav", "ok.mid"], "waiting"),
    }
    (root / "box/list.csv").symlink_to(outside / "s.csv")
    with pytest.raises(InputError, match="leads outside"):
        intake(outside, root / "box", [root])


@pytest.mark.parametrize("swapped", ["box", "box/a.wav"])
def test_a_link_put_in_after_submission_is_not_followed(tmp_path, swapped):
    root, outside = (lay(tmp_path.resolve() / name, {"box/a.wav": name}) for name in ("in", "out"))
    with open_original(root / "box/a.wav") as file:
        assert file.read() == b"in"
    (root / swapped).rename(root / "moved")
    (root / swapped).symlink_to(outside / swapped)
    with pytest.raises(InputError, match="a link has taken the place"):
        open_original(root / "box/a.wav")


@pytest.fixture
def home(tmp_path):
    with closing(Database(settings := Settings(home=tmp_path / "home"))) as database:
        yield database, settings


def run(home, source, between=lambda: None, report=lambda *_: None):
    database, settings = home
    job = submit(Records(database), settings, BatchRequest(), source).id
    between()
    lease = (leases := Leases(database, settings, "here")).claim(job)
    assignment = Assignment({}, {}, settings.home, settings, report, lambda: None, job, 1)
    leases.succeed(lease, batch_run.run_batch(assignment))
    release(job, settings)
    return StoredBatch(database, settings, job)


@forks
@pytest.mark.slow
def test_each_fault_fails_its_own_row_and_no_piano_judges_no_label(home, tmp_path, monkeypatch):
    opened, hash = tmp_path / "opened", transcribing._hash

    def deadly(file, settings):
        file.seek(0)
        with opened.open("ab") as log:
            log.write(b"%s %d\n" % (head := file.read(4), os.getpid()))
        if head == b"kill":
            os.kill(os.getpid(), signal.SIGKILL)
        return hash(file, settings)

    monkeypatch.setattr(transcribing, "_hash", deadly)
    listing = "file,pianist\nquiet,Art Tatum\nkill,\nbad,\ngone,\nhush,Bill Evans\nkill,\nquiet,\n"
    files = {
        "quiet.wav": sounds.encode(sounds.silence(2)),
        "hush.flac": sounds.encode(sounds.silence(1), ".flac"),
    }
    files |= {"kill.wav": b"kill", "bad.wav": b"junk", "gone.wav": b"", "m.mid": take(0), "list.csv": listing}
    folder = lay(tmp_path / "tapes", files)
    batch = run(home, folder, between=(folder / "gone.wav").unlink)

    items = list(batch.items())
    assert [item.number for item in items if item.status == "failed"] == [2, 3, 4, 6]
    assert "killed the process" in items[5].error
    assert "no such file" in items[3].error
    with pytest.raises(NotFoundError, match="no such file"):
        batch.midi(batch.row(4))
    heads, processes = zip(*map(str.split, opened.read_text().splitlines()), strict=True)
    assert heads == ("RIFF", "kill", "kill", "junk", "fLaC")
    assert [processes.index(each) for each in processes] == [0, 0, 2, 3, 3]  # a new one only after a death
    for item in (items[0], items[4]):
        assert (item.attribution.confidence, item.audit.finding, item.same_as) == ("none", "unsure", [])
        assert "No piano" in item.audit.reason
    assert items[7].attribution.input.source == "midi"
    assert all(b"".join(export_batch(batch, format)) for format in FORMATS)


@pytest.mark.slow
def test_transcriptions_are_forgotten_with_the_last_batch_that_has_them(home):
    database, settings = home
    sound = sounds.encode(sounds.silence(2))
    first, second = (run(home, io.BytesIO(zipped({"a.wav": sound}))) for _ in range(2))
    kept = [path.name for path in first.folder.path.rglob("*.*") if path.stat().st_size > 100]
    assert sorted(kept) == ["1.mid", "1.opus"]

    def stored():
        return list(settings.home.glob(f"*/{hashlib.sha256(sound).hexdigest()}*"))

    first.delete_files()
    assert stored()
    delete_job(database, settings, second.id)
    assert not stored()


@forks
@pytest.mark.slow
def test_progress_moves_within_one_file(home, tmp_path, monkeypatch):
    from pianoprint.audio import transcribe as module

    def halting(file, settings, *, progress, **_):
        progress(30, 120)
        deadline = time.monotonic() + 30
        while not (tmp_path / "seen").exists():
            assert time.monotonic() < deadline
            time.sleep(0.01)
        return take(0)

    def report(progress, stage):
        if (stage, progress) == ("Transcribing a.wav", pytest.approx(0.95 * 0.25 / 2)):
            (tmp_path / "seen").touch()

    monkeypatch.setattr(module, "transcribe", halting)
    batch = run(home, lay(tmp_path / "tapes", {"a.wav": b"?", "b.mid": take(1)}), report=report)
    assert batch.describe().counts.attributed == 2
