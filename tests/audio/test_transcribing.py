"""From a file to its MIDI, through the real network."""

import hashlib
import io
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from threading import Event

import av
import numpy as np
import pytest

from pianoprint.audio import part_transcription
from pianoprint.audio.parts import PART_SECONDS
from pianoprint.audio.transcribe import as_midi, transcribe
from pianoprint.cancellation import Cancelled, cancellation
from pianoprint.errors import InputError, LimitError
from pianoprint.io.files import Source
from pianoprint.performance.midi import read_midi
from pianoprint.performance.origin import origin_of
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from tests.sounds import RATE, encode, piano, silence
from tests.synthetic import play


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home")


@pytest.fixture
def runs(monkeypatch):
    """One entry for each time that the network runs."""
    calls, find_notes = [], part_transcription.find_notes
    monkeypatch.setattr(
        part_transcription, "find_notes", lambda *a, **k: calls.append(1) or find_notes(*a, **k)
    )
    return calls


def share_found(midi, seconds, at):
    played, notes = play(0, 0, seconds=seconds), read_midi(midi).performance
    close = np.abs(played.onset[:, None] + at - notes.onset) < 0.04
    return (close & (played.pitch[:, None] == notes.pitch)).any(axis=1).mean()


@pytest.mark.slow
def test_a_sharp_inverted_tape_gives_its_notes_at_their_own_times(settings):
    sound = np.concatenate((silence(3), piano(10, cents=42)))
    data, reports = encode(np.c_[sound, -sound], ".flac"), []
    midi = transcribe(io.BytesIO(data), settings, keep=False, progress=lambda *report: reports.append(report))
    origin = origin_of(midi)
    assert share_found(midi, 10, at=3) > 0.9
    assert (origin.sha256, origin.seconds) == (hashlib.sha256(data).hexdigest(), 13)
    assert origin.tuning_cents == pytest.approx(42, abs=3)
    assert "phase-inverted" in origin.warnings[0]
    assert reports == sorted(reports) and reports[-1] == (13, 13)
    assert not settings.home.exists()


@pytest.mark.slow
def test_work_that_is_stopped_resumes_and_is_never_done_twice(settings, runs, tmp_path):
    later = PART_SECONDS + 40
    data = encode(np.concatenate((piano(8), silence(later - 8), piano(8))), rate=16000)
    cancelled, context = Event(), copy_context()
    context.run(cancellation.set, cancelled)
    with pytest.raises(Cancelled):
        context.run(as_midi, data, settings, progress=lambda done, _: done > 100 and cancelled.set())
    assert len(runs) == 1

    with ThreadPoolExecutor(2) as threads:
        midi, again = threads.map(as_midi, [data, data], [settings, settings])
    assert (len(runs), midi) == (2, again)
    assert min(share_found(midi, 8, at=0), share_found(midi, 8, at=later)) > 0.9
    assert [stretch.kind for stretch in origin_of(midi).stretches][:3] == ["piano", "silence", "piano"]
    [stored] = (settings.home / "transcriptions").iterdir()
    assert not stored.stat().st_mode & 0o077
    with pytest.raises(LimitError):
        transcribe(io.BytesIO(data), settings, most_seconds=60)


@pytest.mark.slow
def test_of_several_sound_tracks_the_one_with_the_piano_is_taken(settings):
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        streams = [container.add_stream("flac", RATE, layout="mono") for _ in range(2)]
        for stream, sound in zip(streams, (silence(8), piano(8)), strict=True):
            frame = av.AudioFrame.from_ndarray(sound[None], "flt", "mono")
            frame.sample_rate, frame.pts = RATE, 0
            container.mux(stream.encode(frame) + stream.encode(None))
    midi = transcribe(file, settings)
    assert share_found(midi, 8, at=0) > 0.9
    assert origin_of(midi).warnings == ["The file has 2 sound tracks. Number 2 was used."]


@pytest.mark.parametrize("seconds", [0.001, 0.3, 5])
def test_silence_never_reaches_the_network(settings, runs, seconds):
    origin = origin_of(as_midi(encode(silence(seconds)), settings))
    assert (runs, origin.tuning_cents, origin.seconds) == ([], None, seconds)
    assert [stretch.kind for stretch in origin.stretches] == ["silence"]


def test_a_listening_copy_is_made_of_a_file_that_is_known(settings, tmp_path):
    midi = as_midi(data := encode(silence(2)), settings)
    assert transcribe(io.BytesIO(data), settings, listening_copy=tmp_path / "copy.opus") == midi
    assert (tmp_path / "copy.opus").read_bytes().startswith(b"OggS")


def test_a_file_is_told_by_its_content(settings, tmp_path):
    midi, sound = write_midi(play(0, 0)), encode(silence(1), ".mp3")
    for name, data in (("a.wav", midi), ("b.mp3", b"ID3\4\0\0\0\0\0\0" + midi), ("c.mid", b"%PDF")):
        (tmp_path / name).write_bytes(data)
        assert as_midi(Source(tmp_path / name), settings) == as_midi(data, settings) == data
    for name, data in (("d.mid", sound), ("e.flac", sound), ("f.mp3", bytes(2000) + sound)):
        (tmp_path / name).write_bytes(data)
        assert origin_of(as_midi(Source(tmp_path / name), settings)).seconds == pytest.approx(1, abs=0.1)


def test_midi_and_audio_come_through_a_pipe(settings, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    for data in (write_midi(play(0, 0)), encode(silence(2))):
        with ThreadPoolExecutor() as threads:
            threads.submit(pipe.write_bytes, data)
            assert as_midi(Source(pipe), settings) == as_midi(data, settings)


def test_a_refused_file_leaves_nothing(settings, tmp_path):
    with pytest.raises(InputError, match="no sound can be read"):
        transcribe(io.BytesIO(encode(silence(1))[:44]), settings, listening_copy=tmp_path / "copy.opus")
    with pytest.raises(LimitError, match="MAX_AUDIO_BYTES"):
        as_midi(encode(silence(1)), Settings(home=settings.home, max_audio_bytes=1000))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


@pytest.mark.slow
def test_midi_loads_no_decoder():
    script = (
        "import sys; from pianoprint.audio.transcribe import as_midi, Settings; as_midi(b'MThd', Settings());"
        "print([name for name in ('av', 'pianoprint.audio.network') if name in sys.modules])"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "[]"
