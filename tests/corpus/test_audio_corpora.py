"""Corpora that hold audio."""

import io
import zipfile

import pytest

from examples import make_continuo
from pianoprint.continuo.corpus import read_takes
from pianoprint.corpus import read_corpus
from pianoprint.corpus.importing import import_corpus
from pianoprint.errors import InputError
from pianoprint.families.detection import family_at
from pianoprint.performance.origin import AudioOrigin
from pianoprint.performance.writing import write_midi
from pianoprint.settings import Settings
from pianoprint.store.corpora import Corpora
from tests.synthetic import play

WAV = b"RIFF\0\0\0\0WAVE" + bytes(5000)  # it cannot be decoded, so using it shows


def midi(player, take):
    return write_midi(play(player, take, seconds=40))


def folder(root, files):
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path / "home")


@pytest.mark.parametrize(("audio", "notes"), [("", ""), ("wav/", "midi/")])
def test_audio_with_a_midi_file_of_its_name_is_learned_once(tmp_path, settings, audio, notes):
    files = {f"{notes}Ann/{take}.mid": midi(0, take) for take in range(3)}
    root = folder(tmp_path / "c", files | {f"{audio}Ann/0.WAV": WAV, "cover.jpg": b"", ".DS_Store": b""})
    for report in (
        import_corpus(root, limits=settings).report,
        Corpora(settings.home, settings).add("c", root),
    ):
        assert (report.listed, report.recordings, report.unreadable) == (3, 3, [])
        assert report.warnings == [
            f'Skipped 1 file (audio, for which the MIDI file of the same name is used): "{audio}Ann/0.WAV".',
            'Skipped 1 file (no MIDI or audio suffix): "cover.jpg".',
        ]


@pytest.mark.parametrize("named", ["", "list.csv"])
def test_a_table_cannot_put_audio_and_its_midi_across_a_split(tmp_path, settings, named):
    rows = "path,performer,split\n0.wav,Ann,test\n0.mid,Ann,train\n"
    rows += "1.wav,Ann,train\n1.mid,Ann,train\n2.wav,Ann,train"
    files = {f"{take}.mid": midi(0, take) for take in range(3)} | {f"{take}.wav": WAV for take in range(3)}
    corpus = import_corpus(
        folder(tmp_path / "c", files | {"list.csv": rows.encode()}) / named, limits=settings
    )
    used = sorted((r.entry.path.name, r.entry.split) for r in corpus.recordings)
    assert used == [("0.mid", "test"), ("1.mid", "train"), ("2.mid", "train")]


def test_a_track_without_midi_uses_the_pianos_audio(tmp_path):
    label = b'{"pianist": "Ann"}'
    files = {"a/piano.wav": WAV, "a/bass.wav": WAV, "b/piano.wav": WAV, "b/piano_midi.mid": b""}
    root = folder(tmp_path, files | {"a/metadata.json": label, "b/metadata.json": label})
    assert {entry.path for entry in read_corpus(root)} == {root / "a/piano.wav", root / "b/piano_midi.mid"}


def test_a_stored_zip_keeps_notes_and_no_sound_and_deleting_it_forgets_them(settings):
    asked = []

    def transcribe(source):
        asked.append(name := source.member.filename)
        if name == "bad.wav":
            raise InputError("The audio is damaged.", "damaged")
        origin = AudioOrigin(sha256=name[0] * 64, seconds=41, tuning_cents=0, stretches=[], transcriber="t")
        return write_midi(play(0, int(name[0]), seconds=40), origin)

    with zipfile.ZipFile(sent := io.BytesIO(), "w") as archive:
        for name in ("0.wav", "1.wav", "2.wav", "bad.wav", "unlisted.wav"):
            archive.writestr(name, WAV)
        archive.writestr("2.mid", midi(0, 2))
        archive.writestr("list.csv", "file,performer\n0.wav,Ann\n1.wav,Ann\n2.wav,Ann\nbad.wav,Ann")
    sent.seek(0)
    corpora = Corpora(settings.home, settings)
    report = corpora.put("c", sent, transcribe=transcribe)
    assert asked == ["0.wav", "1.wav", "bad.wav"]
    assert (report.listed, report.recordings) == (4, 3)
    assert [(fault.file, fault.error) for fault in report.unreadable] == [
        ("bad.wav", "The audio is damaged.")
    ]
    assert 'Skipped 1 file (no label): "unlisted.wav".' in report.warnings
    [stored] = settings.home.rglob("*.zip")
    with zipfile.ZipFile(stored) as archive:
        assert not any(archive.read(name).startswith(b"RIFF") for name in archive.namelist())

    kept = folder(settings.home / "transcriptions", {f"{digit * 64}.t.mid": b"" for digit in "019"})
    corpora.delete("c")
    assert [path.name[0] for path in kept.iterdir()] == ["9"]


def test_charts_with_their_backing_tracks_are_still_charts(tmp_path, settings):
    root = folder(tmp_path / "c", {"tune.txt": b"| Dm7 G7 | Cmaj7 | Am7 | D7 |", "tune.wav": WAV})
    assert family_at(root, limits=settings) == "charts"
    assert family_at(folder(root, {"Ann/1.wav": WAV}), limits=settings) == "performers"


@pytest.mark.parametrize(("transcribed", "warned"), [(0, []), (1, ["Takes from audio: 1 of 2"]), (2, [])])
def test_continuo_takes_that_mix_audio_with_midi_are_warned_of(tmp_path, settings, transcribed, warned):
    origin = AudioOrigin(sha256="a" * 64, seconds=30, tuning_cents=0, stretches=[], transcriber="t")
    files = {"Scores/001.musicxml": make_continuo.score().encode()}
    for n in range(2):
        take = write_midi(make_continuo.take(n), origin if n < transcribed else None)
        files[f"Performances/P{n}/P{n}_001_cembalo_1.mid"] = take
    corpus = read_takes(folder(tmp_path / "c", files), limits=settings)
    assert len(corpus.takes) == 2
    assert [warning.partition(".")[0] for warning in corpus.warnings] == warned
