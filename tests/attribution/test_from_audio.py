"""What an answer says of notes that came from audio. The transcriptions are made by hand, to be quick."""

import struct
from pathlib import Path

import pytest

import pianoprint
from pianoprint.attribution.answer import Attribution
from pianoprint.attribution.attribute import attribute_recording
from pianoprint.catalogue.exports import export
from pianoprint.catalogue.item import Item
from pianoprint.errors import InputError
from pianoprint.performance.notes import Performance
from pianoprint.performance.origin import AudioOrigin, Stretch
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi
from pianoprint.store.registry import Registry
from tests.synthetic import play

SHA256 = "ab" * 32


def transcription(notes, *stretches):
    parts = [Stretch(start=start, end=end, kind=kind) for start, end, kind in stretches]
    origin = AudioOrigin(
        sha256=SHA256, seconds=parts[-1].end, tuning_cents=None, stretches=parts, transcriber="t"
    )
    return write_midi(notes, origin)


def test_notes_that_earn_high_as_midi_stop_at_medium_as_audio(tmp_path, monkeypatch):
    model, notes = Registry(tmp_path).load("default"), play(0, 0, seconds=30)
    monkeypatch.setattr(type(model.calibration), "certainty", lambda self, scores, *_: [0.995] * len(scores))
    monkeypatch.setattr(model.calibration, "strangest", float("inf"))
    midi = attribute_recording(read_recording(write_midi(notes)), model)
    audio = attribute_recording(read_recording(transcription(notes, (0, 31, "piano"))), model)
    assert (midi.confidence, midi.certainty, midi.input.source) == ("high", 0.995, "midi")
    assert (audio.confidence, audio.certainty, audio.input.source) == ("medium", 0.89, "audio")
    assert (audio.ranking, audio.input.sha256) == (midi.ranking, SHA256)
    assert ["audio" in reason for reason in audio.reasons] == [True]


def test_audio_without_piano_names_and_ranks_nobody():
    talk = transcription(Performance.from_rows([]), (0, 8, "speech"), (8, 10, "applause"))
    answer = pianoprint.attribute(talk)
    assert (answer.performer, answer.confidence, answer.ranking) == (None, "none", [])
    assert answer.reasons == ["No piano was found in the audio. It holds talk, applause."]
    with pytest.raises(InputError, match="No piano was found"):
        pianoprint.explain(talk)


def test_a_span_after_the_last_note_is_answered_until_the_audio_ends():
    tape = transcription(play(0, 0, seconds=10), (0, 12, "piano"), (12, 60, "speech"))
    [reason] = pianoprint.attribute(tape, start=30).reasons
    assert reason == "No piano was found in the audio between start and end. It holds talk."
    with pytest.raises(InputError, match=r"the audio ends at 60\.00 s"):
        pianoprint.attribute(tape, start=61)


def test_an_answer_stored_without_a_source_is_from_midi():
    stored = pianoprint.attribute(write_midi(play(0, 0, seconds=10))).model_dump()
    del stored["input"]["source"], stored["input"]["audio"]
    assert Attribution.model_validate(stored).input.source == "midi"


@pytest.mark.parametrize(
    ("form", "words"),
    [
        ("marcxml", ["from audio", "audio/flac"]),
        ("pbcore", ["from audio", "audio/flac"]),
        ("linked-art", ["from audio"]),
        ("csv", ["pianoprint_source", ",audio,"]),
    ],
)
def test_exported_records_say_that_the_answer_came_from_audio(form, words):
    answer = pianoprint.attribute(transcription(Performance.from_rows([]), (0, 8, "speech")))
    item = Item(number=1, status="attributed", file="tape.FLAC", attribution=answer)
    record = b"".join(export([item], form, uris={})).decode()
    assert [word for word in words if word not in record] == []


def test_a_continuo_take_on_another_instrument_is_asked_for_as_midi():
    harpsichord = transcription(Performance.from_rows([]), (0, 20, "other"))
    with pytest.raises(InputError, match=r"other music.*harpsichord.*as MIDI"):
        pianoprint.align_continuo(Path(__file__).parents[2] / "examples" / "continuo.musicxml", harpsichord)


def test_audio_in_a_format_that_is_not_read_is_asked_for_as_wav_and_not_as_midi():
    sun_audio = b".snd" + struct.pack(">5I", 24, 100, 3, 44100, 1) + bytes(100)
    with pytest.raises(InputError, match="Export it as WAV or FLAC"):
        pianoprint.attribute(sun_audio)
