"""What is kept of audio is counted, bounded, and gone when it should be."""

import hashlib
import io
import os
import time
from contextlib import closing

import pytest

from pianoprint.archive.database.connection import Database
from pianoprint.audio.store import forget, open_stored, sweep
from pianoprint.audio.transcribe import as_midi, transcribe
from pianoprint.settings import Settings
from pianoprint.store.quota import measure
from pianoprint_workers.queue.retention import clear_out
from tests.sounds import encode, silence

TAKES = [encode(silence(seconds)) for seconds in (1, 2, 3)]
HASHES = [hashlib.sha256(take).hexdigest() for take in TAKES]


@pytest.fixture
def settings(tmp_path):
    """Take n was last used n days and an hour ago."""
    settings = Settings(home=tmp_path)
    for days, (take, sha256) in enumerate(zip(TAKES, HASHES, strict=True)):
        as_midi(take, settings)
        os.utime(path_of(settings, sha256), (time.time() - days * 86400 - 3600,) * 2)
    return settings


def path_of(settings, sha256):
    return next(settings.home.glob(f"transcriptions/{sha256}*"))


def kept(settings):
    return sorted(HASHES.index(path.name[:64]) for path in settings.home.glob("transcriptions/*"))


def test_they_count_in_the_quota_until_they_are_forgotten(settings):
    forget(settings, [HASHES[1], "", "*"])
    assert kept(settings) == [0, 2]
    assert measure(settings).total == len(as_midi(TAKES[0], settings)) + len(as_midi(TAKES[2], settings))


def test_work_in_hand_does_not_bring_back_what_was_forgotten(settings):
    forget(settings, HASHES)
    transcribe(io.BytesIO(TAKES[0]), settings, progress=lambda done, _: done or forget(settings, HASHES))
    assert kept(settings) == []


def test_they_expire_with_the_retention_period(settings):
    with closing(Database(settings)) as database:
        clear_out(database, settings.model_copy(update={"retention_days": 2}))
    assert kept(settings) == [0, 1]


def test_past_a_twentieth_of_the_quota_the_least_lately_used_go(settings):
    size = len(as_midi(TAKES[2], settings))
    sweep(settings.model_copy(update={"storage_bytes": 20 * 2.5 * size}))
    assert kept(settings) == [0, 2]


def test_another_transcribers_notes_are_not_used(settings):
    with open_stored(settings, HASHES[0], "a later one") as later:
        assert later.midi() is None


def test_a_damaged_one_is_made_again(settings):
    whole = (path := path_of(settings, HASHES[0])).read_bytes()
    for damaged in (whole[:-2], whole.replace(b'"format_version":1', b'"format_version":9')):
        path.write_bytes(damaged)
        assert as_midi(TAKES[0], settings) == whole


def test_a_home_that_cannot_be_written_costs_only_the_keeping(tmp_path):
    (tmp_path / "file").touch()
    assert as_midi(TAKES[0], Settings(home=tmp_path / "file")).startswith(b"MThd")
