"""The reader against the reference files, and against symusic on generated and real playing."""

import csv
import json

import numpy as np
import pytest
import symusic
from synthetic import play

from pianoprint.errors import InputError
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance

SCALE = [60, 62, 64, 65, 67, 69, 71, 72]


def test_every_saved_form_holds_the_same_notes(reference):
    milliseconds = np.array(json.loads((reference / "midi/notes.json").read_text()))
    expected = Performance.from_rows(milliseconds / [1000, 1000, 1, 1]).rows()
    paths = sorted((reference / "midi/same").glob("*.mid"))
    assert len(paths) >= 30
    for path in paths:
        rows = read_midi(path.read_bytes()).performance.rows()
        np.testing.assert_allclose(rows, expected, atol=0.002, rtol=0, err_msg=path.name)


def test_other_instruments_are_named(reference):
    (warning,) = read_midi((reference / "midi/same/trio-bass-first.mid").read_bytes()).warnings
    assert "bass" in warning and "drums" in warning


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("refused/audio-wav", "WAV audio"),
        ("refused/division-zero", "division is 0"),
        ("refused/drums-only", "only drums"),
        ("refused/empty-file", "empty"),
        ("refused/no-notes", "no notes"),
        ("refused/web-page", "web page"),
        ("public/all-gm-percussion", "only drums"),
        ("public/empty", "no notes"),
    ],
)
def test_refused_file_gets_its_cause(reference, name, words):
    with pytest.raises(InputError, match=words):
        read_midi((reference / f"midi/{name}.mid").read_bytes())


@pytest.mark.parametrize(
    "name",
    [
        "c-major-scale",
        "non-midi-track",
        "running-status-metaevent",
        "running-status-sysex",
        "smpte-offset",
        "vlq-2-byte",
        "vlq-3-byte",
        "vlq-4-byte",
    ],
)
def test_public_file_sounds_a_c_major_scale(reference, name):
    notes = read_midi((reference / f"midi/public/{name}.mid").read_bytes()).performance
    assert notes.pitch.tolist() == SCALE
    assert notes.onset == pytest.approx(np.arange(8) / 2)


@pytest.mark.parametrize(("kind", "together"), [(0, True), (1, True), (2, False)])
def test_public_scales_sound_together_except_in_type_2(reference, kind, together):
    notes = read_midi((reference / f"midi/public/2-tracks-type-{kind}.mid").read_bytes()).performance
    assert (len(notes), len(set(notes.onset))) == (16, 8 if together else 16)


def assert_agrees_with_symusic(data, name):
    parts = [part.notes.numpy() for part in symusic.Score.from_midi(data).to("second").tracks]
    onset, length, pitch, velocity = (
        np.concatenate([part[field] for part in parts]) for field in ("time", "duration", "pitch", "velocity")
    )
    expected = Performance.from_rows(np.column_stack((onset, onset + length, pitch, velocity))).rows()
    np.testing.assert_allclose(read_midi(data).performance.rows(), expected, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("ticks", [96, 220, 960])
def test_generated_playing_with_two_hands_and_a_changing_tempo_agrees_with_symusic(ticks):
    score = symusic.Score(ticks)
    score.tracks.extend([symusic.Track("left"), symusic.Track("right", program=1)])
    for onset, offset, pitch, velocity in play(ticks, 0).rows() * [2 * ticks, 2 * ticks, 1, 1]:
        note = symusic.Note(round(onset), round(offset - onset), int(pitch), int(velocity))
        score.tracks[int(pitch >= 66)].notes.append(note)
    score.tempos.extend([symusic.Tempo(7 * ticks * bar, qpm=80 + 37 * bar % 90) for bar in range(16)])
    assert_agrees_with_symusic(score.dumps_midi(), f"{ticks} ticks")


def test_transcriptions_agree_with_symusic(reference):
    with (reference / "data/recordings.csv").open(encoding="utf-8") as table:
        paths = [row["path"] for row in csv.DictReader(table)][::60]
    assert len(paths) > 40
    for path in paths:
        assert_agrees_with_symusic((reference / "data" / path).read_bytes(), path)
