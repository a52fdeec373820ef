"""Every kind of file gives the sound that was put into it, at its own times, or a plain refusal."""

import io
import select
import socket
import struct
import zipfile
from fractions import Fraction

import av
import numpy as np
import pytest

from pianoprint.audio import containers
from pianoprint.audio.decoding import Decoder
from pianoprint.audio.formats import is_audio
from pianoprint.audio.reading import Reader
from pianoprint.audio.transcribe import duration_of
from pianoprint.errors import InputError, LimitError
from pianoprint.limits import Limits
from pianoprint.performance.writing import write_midi
from tests.sounds import FORMATS, RATE, encode, hiss, piano, silence
from tests.synthetic import play

TIME = np.arange(6 * RATE) / RATE
SWEEP = (0.3 * np.sin(2 * np.pi * (200 * TIME + 150 * TIME**2))).astype(np.float32)  # no two moments alike


def decode(data, most=100):
    decoder = Decoder(Reader(io.BytesIO(data)))
    return np.concatenate([block[:, 0] for block in decoder.blocks(0, most)]), decoder.warnings


def likeness(samples, start=0, end=6):
    span = slice(round(start * RATE), round(end * RATE) - 100)
    return np.corrcoef(samples[span], SWEEP[span])[0, 1]


def video(sound_from=None):
    file = io.BytesIO()
    with av.open(file, "w", "matroska") as container:
        pictures = container.add_stream("mpeg4", 1, width=16, height=16)
        sound = container.add_stream("flac", RATE, layout="mono") if sound_from is not None else None
        container.mux(pictures.encode(av.VideoFrame(16, 16, "yuv420p")) + pictures.encode(None))
        if sound:
            frame = av.AudioFrame.from_ndarray(SWEEP[None, sound_from * RATE :], "flt", "mono")
            frame.sample_rate, frame.pts, frame.time_base = RATE, sound_from * RATE, Fraction(1, RATE)
            container.mux(sound.encode(frame) + sound.encode(None))
    return file.getvalue()


@pytest.mark.parametrize(
    ("suffix", "options"),
    [
        *((suffix, {}) for suffix in (".wav", ".flac", ".aiff", ".mp3", ".m4a", ".opus", ".mka")),
        (".ogg", {"codec": "flac"}),
        (".wav", {"codec": "pcm_u8", "rate": 8000}),
        (".wav", {"codec": "pcm_s24le", "rate": 96000, "options": {"write_bext": "1"}}),
        (".wav", {"codec": "pcm_s32le", "rate": 48000, "options": {"rf64": "always"}}),
        (".wav", {"codec": "pcm_f64le", "rate": 22050}),
    ],
)
def test_each_format_gives_its_sound_in_step(suffix, options):
    data = encode(np.c_[SWEEP, SWEEP], suffix, **options)
    samples, warnings = decode(data)
    assert is_audio(data)
    assert likeness(samples) > 0.99
    assert len(samples) / RATE == pytest.approx(6, abs=0.03)
    assert duration_of(io.BytesIO(data)) == pytest.approx(6, abs=0.07)
    assert warnings == []


def test_a_videos_sound_keeps_its_place_under_the_picture():
    samples, warnings = decode(video(sound_from=2))
    assert not samples[: 2 * RATE].any()
    assert likeness(samples, 2) > 0.99
    assert warnings == []


@pytest.mark.parametrize("stated", [0, 2**32 - 1, 2 * RATE])
def test_a_wav_is_read_to_its_end_whatever_its_header_says(stated):
    data = bytearray(encode(SWEEP))
    struct.pack_into("<I", data, data.index(b"data") + 4, stated)
    samples, warnings = decode(bytes(data))
    assert len(samples) == len(SWEEP)
    assert duration_of(io.BytesIO(data)) == pytest.approx(6)
    assert len(warnings) == (stated == 2 * RATE)


def test_cover_art_after_a_wavs_sound_is_not_heard():
    samples, warnings = decode(encode(SWEEP) + b"id3 " + struct.pack("<I", 50_000) + b"\x55" * 50_000)
    assert (len(samples), warnings) == (len(SWEEP), [])


@pytest.mark.parametrize(("suffix", "codec"), [(".mp3", None), (".ogg", "flac")])
def test_the_rate_and_channels_may_change_midway(suffix, codec):
    first = encode(np.c_[SWEEP, SWEEP], suffix, codec=codec, options={"write_xing": "0"} if not codec else {})
    samples, _ = decode(first + encode(SWEEP, suffix, codec=codec, rate=22050))
    assert len(samples) / RATE == pytest.approx(12, abs=0.2)
    last = samples[-RATE:]  # the sweep's last second runs from 1,700 to 2,000 Hz
    assert 1700 < np.argmax(np.abs(np.fft.rfft(last))) < 2000


@pytest.mark.parametrize("suffix", [".flac", ".mp3", ".m4a", ".opus"])
def test_after_damage_the_sound_goes_on_at_its_true_time(suffix):
    sound = SWEEP + hiss(6, 0.01)
    sound[5 * RATE :] = 0
    data = bytearray(encode(sound, suffix))
    data[len(data) // 3 : len(data) // 2] = bytes(len(data) // 2 - len(data) // 3)
    samples, warnings = decode(bytes(data))
    assert np.flatnonzero(np.abs(samples) > 0.15)[-1] / RATE == pytest.approx(5, abs=0.03)
    assert len(warnings) == 1 and "damaged, first at 0:0" in warnings[0]


def test_numbers_that_are_no_sound_become_silence():
    data = bytearray(encode(SWEEP, codec="pcm_f32le"))
    data[500_000:500_400] = b"\xff" * 400
    samples, warnings = decode(bytes(data))
    assert likeness(samples) > 0.99
    assert warnings == ["The file is damaged, first at 0:03."]


@pytest.mark.parametrize("suffix", [".wav", ".flac", ".aiff", ".mp3"])
def test_a_file_that_is_cut_off_gives_what_it_has(suffix):
    data = encode(SWEEP + hiss(6, 0.01), suffix)
    samples, warnings = decode(data[: len(data) // 2])
    assert likeness(samples, end=2) > 0.99
    assert warnings == ["The file is cut off: its sound ends early, at 0:03."]


def test_an_ogg_file_is_cut_off_unless_its_last_page_is_whole():
    data = encode(SWEEP, ".ogg")
    last = data.rindex(b"OggS")
    for end in (last - 500, last, last + 10, len(data) - 1):
        assert decode(data[:end])[1][-1].startswith("The file is cut off")
    assert decode(data + b"TAG" + bytes(125))[1] == []


def test_an_mp3_that_states_no_length_or_has_lost_only_its_tag_is_not_cut_off():
    assert decode(encode(SWEEP, ".mp3", options={"write_xing": "0"}))[1] == []
    data = encode(SWEEP, ".mp3")
    assert decode(data[data.index(b"\xff\xfb") :])[1] == []


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"Piano, side A\n" * 100, "not-audio"),
        (encode(SWEEP)[:44], "damaged"),
        (encode(SWEEP, ".m4a")[:9000], "damaged"),
        (video(), "no-sound"),
    ],
    ids=["empty", "text", "header alone", "no index", "silent film"],
)
def test_a_useless_file_is_refused_with_its_cause(data, cause):
    with pytest.raises(InputError) as refusal:
        decode(data)
    assert refusal.value.cause == cause


@pytest.mark.parametrize("suffix", [".wav", ".mp3", ".opus"])
def test_a_long_file_is_refused_before_and_while_it_is_decoded(suffix):
    data = encode(silence(6), suffix)
    with pytest.raises(LimitError, match="the limit is 0:04"):
        duration_of(io.BytesIO(data), Limits(max_hours=4 / 3600))
    with pytest.raises(LimitError, match="the limit is 0:04"):
        decode(data, most=4)
    assert duration_of(io.BytesIO(data), Limits(max_hours=6 / 3600)) == pytest.approx(6)


@pytest.mark.parametrize("suffix", sorted(FORMATS))
def test_random_damage_gives_finite_sound_or_a_refusal(suffix):
    whole, chance = encode(piano(1), suffix), np.random.default_rng(17)
    for _ in range(12):
        data = np.frombuffer(whole, np.uint8).copy()
        data[chance.integers(0, chance.choice([60, 600, len(data)]), 4)] = chance.integers(0, 256, 4)
        try:
            samples, _ = decode(data.tobytes(), most=20)
        except InputError:
            continue
        assert np.isfinite(samples).all()


@pytest.mark.parametrize("any_demuxer", [False, True])
def test_a_playlist_opens_neither_a_file_nor_a_url(tmp_path, monkeypatch, any_demuxer):
    if any_demuxer:  # each of the two whitelists is enough by itself
        monkeypatch.delitem(containers._CONFINED, "format_whitelist")
    monkeypatch.chdir(tmp_path)
    (tmp_path / "other.mp3").write_bytes(encode(SWEEP, ".mp3"))
    concat = b"ffconcat version 1.0\nfile other.mp3\n"
    with av.open(io.BytesIO(concat)) as unguarded:
        assert next(unguarded.decode(audio=0)).samples
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url = f"http://127.0.0.1:{listener.getsockname()[1]}/other.mp3"
        playlist = "#EXTM3U\n#EXT-X-TARGETDURATION:6\n#EXTINF:6,\n{}\n#EXT-X-ENDLIST\n"
        lists = [
            playlist.format(url),
            playlist.format(tmp_path / "other.mp3"),
            f"ffconcat version 1.0\nfile {url}\n",
        ]
        for text in (concat, *map(str.encode, lists)):
            for tag in (b"", b"ID3\4\0\0\0\0\0\0"):
                with pytest.raises(InputError):
                    decode(tag + text)
        assert select.select([listener], [], [], 0)[0] == []


@pytest.mark.parametrize("suffix", [".wav", ".flac"])
def test_a_zip_member_is_unpacked_once_for_its_hash_and_once_for_its_sound(suffix):
    class Counted(io.BytesIO):
        count = 0

        def read(self, size=-1):
            self.count += len(data := super().read(size))
            return data

    file = Counted()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("take", encode(hiss(60), suffix) + b"LIST\4\0\0\0INFO" * (suffix == ".wav"))
    with zipfile.ZipFile(file) as archive, archive.open("take") as member:
        reader = Reader(member)
        reader.sha256(Limits())
        assert sum(map(len, Decoder(reader).blocks(0, 100))) == 60 * RATE
    assert file.count < 2.1 * len(file.getvalue())


def test_midi_is_told_that_it_needs_no_transcribing():
    with pytest.raises(InputError, match="This is MIDI"):
        decode(write_midi(play(0, 0, seconds=2)))
