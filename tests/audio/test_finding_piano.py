import numpy as np
import pytest

from benchmarks.finding_piano import read, worn
from pianoprint.audio.piano import confirm, survey
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import Stretch
from tests.sounds import RATE, hiss, piano, render, silence
from tests.synthetic import play


def kinds(stretches):
    return [stretch.kind for stretch in stretches]


def organ(notes, seconds):
    samples = silence(seconds)
    for onset, offset, pitch, _ in notes.rows():
        into = samples[round(onset * RATE) : round(offset * RATE)]
        phase = 2 * np.pi * 440 * 2 ** ((pitch - 69) / 12) * np.arange(len(into)) / RATE
        into += sum(0.05 / n * np.sin(n * phase) for n in range(1, 7))
    return samples


@pytest.mark.parametrize(("level", "cents"), [(1, 0), (0.001, 40), (3, -40)])
def test_piano_is_found_at_any_level_and_tuning(level, cents):
    assert survey(level * piano(6, cents=cents)) == [Stretch(start=0, end=6, kind="piano")]


@pytest.mark.parametrize("samples", [silence(0), silence(0.01), silence(5), hiss(5), silence(5) + 0.3])
def test_no_sound_and_steady_hiss_are_silence(samples):
    assert survey(samples) == [Stretch(start=0, end=len(samples) / RATE, kind="silence")]


def test_a_pause_belongs_to_the_playing_but_a_long_gap_does_not():
    samples = np.concatenate([piano(6), silence(3), piano(6), silence(10), piano(6)])
    found = survey(samples + hiss(31, 0.001))
    assert kinds(found) == ["piano", "silence", "piano"]
    assert [stretch.end for stretch in found] == pytest.approx([15, 25, 31], abs=0.8)


def test_the_same_notes_on_an_organ_are_no_piano():
    assert kinds(survey(organ(play(0, 0, seconds=8), 8))) == ["other"]


def test_notes_that_account_for_the_sound_confirm_it():
    notes = play(0, 0, seconds=8)
    samples = np.concatenate([silence(5), render(notes, seconds=8, cents=35)])
    stretches = [Stretch(start=0, end=5, kind="silence"), Stretch(start=5, end=13, kind="piano")]
    assert (
        confirm(samples, Performance.from_rows(notes.rows() + np.array([5, 5, 0, 0])), stretches) == stretches
    )


def test_a_sound_without_notes_is_not_confirmed():
    assert kinds(confirm(piano(4), Performance.from_rows([]), [Stretch(start=0, end=4, kind="piano")])) == [
        "other"
    ]


def test_an_organ_is_cut_from_a_stretch_that_was_taken_for_piano():
    notes = play(0, 0, seconds=20)
    samples = np.concatenate([render(notes, seconds=10), organ(notes, 20)[10 * RATE :]])
    found = confirm(samples, notes, [Stretch(start=0, end=20, kind="piano")])
    assert kinds(found) == ["piano", "other"]
    assert found[0].end == pytest.approx(10, abs=1.5)


@pytest.mark.parametrize("tape", [np.asarray, worn])
def test_real_piano_is_found_between_real_talk_and_other_music(reference, tape):
    names = ("speech-1", "ragtime-piano", "drums-and-bass", "speech-2", "strings")
    clips = [
        tape(read(reference / "data" / "sounds" / f"{name}.ogg")[: 13 * RATE])[: 12 * RATE] for name in names
    ]
    found = survey(np.concatenate(clips))
    assert kinds(found) == ["speech", "piano", "other", "speech", "other"]
    assert [stretch.end for stretch in found] == pytest.approx([12, 24, 36, 48, 60], abs=1.5)
