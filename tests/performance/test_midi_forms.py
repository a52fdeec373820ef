"""Each way of saving a performance, built byte by byte, reads as the same notes."""

import contextlib
import gzip
import io
import random
import struct
import tarfile
import zipfile

import numpy as np
import pytest

from pianoprint.errors import InputError, LimitError
from pianoprint.limits import Limits
from pianoprint.performance.midi import read_midi
from pianoprint.performance.recording import read_recording

END = b"\x00\xff\x2f\x00"
NOTES = [(0, 400, 60, 127), (0, 900, 64, 1), (500, 20_000, 67, 80), (1000, 1200, 60, 70)]  # in ms
OTHER = [(100, 300, 40, 90), (700, 800, 43, 90)]


def number(value):
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.append(value & 0x7F | 0x80)
    return bytes(reversed(groups))


def played(notes=NOTES, channel=0, scale=1, release=0x80):
    offs = [(round(off * scale), bytes((release + channel, pitch, 0))) for _, off, pitch, _ in notes]
    return offs + [(round(on * scale), bytes((0x90 + channel, *rest))) for on, _, *rest in notes]


def body(events, running=False):
    out, now, status = bytearray(), 0, None
    for tick, message in sorted(events, key=lambda event: event[0]):
        out += number(tick - now) + message[running and message[0] == status :]
        now, status = tick, message[0] if message[0] < 0xF0 else status
    return bytes(out)


def chunk(content, name=b"MTrk", length=None):
    return name + struct.pack(">I", len(content) if length is None else length) + content


def track(*events, running=False):
    return chunk(body(events, running) + END)


def smf(*chunks, kind=1, division=500, count=None):
    """At the default tempo and this division, a tick is a millisecond."""
    count = sum(part.startswith(b"MTrk") for part in chunks) if count is None else count
    return chunk(struct.pack(">HHH", kind, count, division), b"MThd") + b"".join(chunks)


def at(tick, text):
    return tick, bytes.fromhex(text)


def rows(data):
    return (read_midi(data).performance.rows() * [1000, 1000, 1, 1]).round().astype(int).tolist()


def smpte(frames, rate, ticks):
    events = played(scale=rate * ticks / 1000)
    return smf(track(at(0, "ff5103 0f4240"), *events), division=(256 - frames) << 8 | ticks)


def beside(*events, channel):
    return smf(track(*events, *played(OTHER, channel)), PIANO)


PIANO = track(*played())
PLAIN = smf(PIANO)
LEFT, RIGHT = body(played(NOTES[:2])) + END, track(*played(NOTES[2:]))
SAME = {
    "plain": PLAIN,
    "smpte 24": smpte(24, 24, 100),
    "smpte 29.97": smpte(29, 29.97, 80),
    "smpte 30": smpte(30, 30, 200),
    "release as velocity 0": smf(track(*played(release=0x90), running=True)),
    "running status over meta and sysex events": smf(
        track(*played(release=0x90), at(450, "ff0101 41"), at(950, "f005 7e7f0901f7"), running=True)
    ),
    "type 0": smf(PIANO, kind=0),
    "smpte offset": smf(track(at(0, "ff5405 0100000000"), *played())),
    "delta padded to four bytes": smf(chunk(b"\x80\x80\x80" + body(played()) + END)),
    "sustain pedal": smf(track(at(10, "b0407f"), at(5000, "b04000"), *played())),
    "riff with a list after": b"RIFF\0\0\0\0RMIDdata\0\0\0\0" + PLAIN + b"LIST\4\0\0\0INFO",
    "applesingle": b"\0\5\x16\0" + bytes(90) + PLAIN,
    "id3 tag": b"ID3\3\0\0\0\0\0\x0a" + bytes(10) + PLAIN,
    "junk between chunks": smf(b"\1\2\3", chunk(LEFT), bytes(7), RIGHT, b"\r\n"),
    "foreign chunk that holds a track": smf(chunk(track(*played(OTHER)), b"XFKM"), PIANO),
    "track named MTrk": smf(track((0, b"\xff\x03\x04MTrk"), *played())),
    "track count too low": smf(chunk(LEFT), RIGHT, count=1),
    "length 0": smf(chunk(LEFT, length=0), RIGHT),
    "length too short": smf(chunk(LEFT, length=len(LEFT) - 9), RIGHT),
    "length too long": smf(chunk(LEFT, length=len(LEFT) + 5), RIGHT),
    "length covers both tracks": smf(chunk(LEFT, length=len(LEFT) + len(RIGHT)), RIGHT),
    "padding inside the track": smf(chunk(LEFT + b"\x1a" * 9), RIGHT),
    "padding and no end marker": smf(chunk(body(played(release=0x90))), b"\x1a" * 30),
    "early end marker": smf(track(at(450, "ff2f00"), *played())),
    "second file joined on": PLAIN + smf(track(*played(OTHER))),
    "system bytes": smf(
        track(*played(), *(at(450, text) for text in ("f17f", "f20102", "f301", "f6", "f8", "fe", "f701fa")))
    ),
    "aftertouch and bends": smf(
        track(*played(), at(1, "d010"), at(2, "d020"), at(3, "e00040"), at(4, "a03c10"), running=True)
    ),
    "tempo of 0": smf(track(at(0, "ff5103 000000"), *played())),
    "tempo in a later track": smf(track(*played(scale=2)), track(at(0, "ff5103 03d090"))),
    "doubled on another channel": smf(track(*played(), *played(channel=1))),
    "doubled on one channel": smf(track(*played(), *played())),
    "doubled strikes, single releases": smf(track(*played(), *played()[len(NOTES) :])),
    "stray releases": smf(track(at(0, "803c00"), at(450, "803c00"), at(460, "804800"), *played())),
    "program in another track": smf(track(at(0, "c120")), track(*played(OTHER, 1)), PIANO),
    "bass track on the piano's channel": smf(
        track(at(0, "c000"), *played()), track(at(0, "c020"), *played(OTHER))
    ),
    "program changes in mid-file": smf(
        track(
            *(at(0, "c030"), at(0, "c004"), at(600, "c030"), at(1000, "c000")),
            *played(NOTES + OTHER[1:]),
            running=True,
        )
    ),
    "GM2 drum bank": beside(at(0, "b10078"), at(0, "c100"), channel=1),
    "XG drum bank": beside(at(0, "b1007f"), at(0, "c100"), channel=1),
    "XG drum part": beside(at(0, "f008 43104c08020701f7"), channel=2),
    "GS drum part": beside(at(0, "f00a 41104212401a15020ff7"), at(0, "ba0000"), channel=10),
    "drums with bank 0": beside(at(0, "b90000"), at(0, "c900"), channel=9),
    "GM2 piano on channel 10": smf(track(at(0, "b90079"), at(0, "c900"), *played(channel=9))),
    "GS piano on channel 10": smf(track(at(0, "f00a 41104212401015001bf7"), *played(channel=9))),
    "GS MT-32 bank": smf(track(at(0, "f00a 4110421240007f0041f7"), at(0, "b0007f"), *played())),
    "bass on another port": beside(at(0, "ff210101"), at(0, "c020"), channel=0),
}


@pytest.mark.parametrize("form", SAME)
def test_form_reads_as_the_same_notes(form):
    assert rows(SAME[form]) == [list(note) for note in NOTES]


def test_type_2_tracks_follow_one_another():
    first = track(*played([(0, 100, 60, 80)]), at(1000, "ff0100"))
    assert rows(smf(first, track(*played([(50, 90, 62, 80)])), kind=2))[1] == [1050, 1090, 62, 80]


def test_overlapping_notes_of_one_key_are_released_in_order():
    notes = [[0, 500, 60, 80], [300, 900, 60, 70]]
    assert rows(smf(track(*played(notes)))) == notes


def test_unreleased_note_lasts_five_seconds():
    data = smf(track(at(100, "903050"), *played()))
    assert [100, 5100, 48, 80] in rows(data)
    assert "never released" in read_midi(data).warnings[0]


def test_lost_release_spares_the_later_notes_of_its_key():
    data = smf(track(at(0, "903c50"), *played([(1000, 1100, 60, 70), (2000, 2100, 60, 60)])))
    assert rows(data) == [[0, 990, 60, 80], [1000, 1100, 60, 70], [2000, 2100, 60, 60]]
    assert len(read_recording(data).performance) == 3


def test_all_notes_off_releases_its_own_channel():
    data = smf(track(at(0, "903c50"), at(0, "913e50"), at(700, "b07b00")))
    assert rows(data) == [[0, 700, 60, 80], [0, 5000, 62, 80]]


def test_note_of_no_length_written_release_first_does_not_hang():
    assert rows(smf(track(*played([(50, 50, 60, 80)])))) == [[50, 50, 60, 80]]


def test_velocity_past_127_is_clipped_with_a_warning():
    data = smf(track(at(0, "903c90"), at(100, "803c00")))
    assert rows(data) == [[0, 100, 60, 127]]
    assert "damaged" in read_midi(data).warnings[0]


def test_other_instruments_are_left_out_and_named():
    data = smf(track(at(0, "c120"), *played(OTHER, 1)), track(*played(OTHER, 9)), PIANO)
    [warning] = read_midi(data).warnings
    assert rows(data) == [list(note) for note in NOTES]
    assert "bass (program 32, 2 notes)" in warning and "drums (2 notes)" in warning


def test_file_without_a_keyboard_gives_its_pitched_parts():
    data = smf(track(at(0, "c018"), *played()), track(*played(OTHER, 9)))
    assert len(rows(data)) == len(NOTES)
    taken, left = read_midi(data).warnings
    assert "no keyboard" in taken and "guitar" in taken
    assert "drums (2 notes)" in left


def test_every_cut_gives_the_notes_before_it():
    for size in range(len(smf(chunk(b""))) + 4, len(PLAIN) - 2):
        reading = read_midi(PLAIN[:size])
        strikes = PLAIN[: size - 2].count(b"\x90")
        assert reading.performance.pitch.tolist() == [note[2] for note in NOTES[:strikes]]
        assert any("truncated" in warning for warning in reading.warnings)


def test_running_status_and_time_carry_through_a_large_file():
    notes = [[20 * index, 20 * index + 150, 30 + index % 50, 1 + index % 127] for index in range(50_000)]
    assert rows(smf(track(*played(notes, release=0x90), running=True))) == notes


def zipped(name):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, PLAIN)
    return buffer.getvalue()


REFUSED = {
    "MP3": b"ID3\4" + bytes(99),
    "MP3 audio": b"\xff\xfb\x90\x00" + bytes(99),
    "WAV audio": b"RIFF\0\0\0\0WAVEfmt " + bytes(99),
    "web page": b"<!DOCTYPE html>\n<html><title>Not found</title>",
    "empty": b"",
    "no notes": smf(track(at(0, "c000"))),
    "only drums": smf(track(*played(channel=9))),
    "division is 0": smf(PIANO, division=0),
    "FLAC": b"fLaC" + bytes(99),
    "M4A": b"\0\0\0\x20ftypM4A ",
    "zip": zipped("take.mid"),
    "compressed MusicXML": zipped("META-INF/container.xml"),
    "gzip": gzip.compress(PLAIN),
    "tar": tarfile.TarInfo("take.mid").tobuf() + PLAIN,
    "MusicXML": b'\xef\xbb\xbf<?xml version="1.0"?>\n<score-partwise>',
    "PDF": b"%PDF-1.7",
    r"begins with 'a\\x1b\[0m'": b"a\x1b[0m",
    "cut off inside": PLAIN[:10],
    "cut off before": PLAIN[:24],
    "no tracks": smf(),
    "0 ticks per frame": smf(PIANO, division=0xE700),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_refusal_names_the_cause(cause):
    with pytest.raises(InputError, match=cause):
        read_midi(REFUSED[cause])


@pytest.mark.parametrize(
    ("name", "enough", "too_few", "cause"),
    [
        ("max_midi_bytes", len(PLAIN), len(PLAIN) - 1, "too-large"),
        ("max_notes", 4, 3, "too-many-notes"),
        ("max_hours", 20.1 / 3600, 19.9 / 3600, "too-long"),
    ],
)
def test_limit_is_exact(name, enough, too_few, cause):
    assert len(read_midi(PLAIN, limits=Limits(**{name: enough})).performance) == 4
    with pytest.raises(LimitError) as refusal:
        read_midi(PLAIN, limits=Limits(**{name: too_few}))
    assert refusal.value.cause == cause


@pytest.mark.parametrize("flood", ["releases", "text", "tracks"])
def test_flood_of_events_without_notes_is_refused(flood):
    content = {
        "releases": chunk(b"\0\x80\x3c\0" * 200_000),
        "text": chunk(b"\0\xff\1\0" * 300_000),
        "tracks": chunk(END) * 70_000,
    }
    with pytest.raises(LimitError, match="more than"):
        read_midi(smf(content[flood]), limits=Limits(max_notes=10))


def test_mutated_files_are_read_soundly_or_refused():
    chance = random.Random(1)
    forms, read = list(SAME.values()), 0
    for _ in range(3000):
        data = bytearray(chance.choice(forms))
        for _ in range(chance.randint(1, 4)):
            place = chance.randrange(len(data))
            data[place : place + chance.choice((0, 1, 1, 3))] = chance.randbytes(chance.choice((0, 1, 1, 2)))
        with contextlib.suppress(InputError):
            notes = read_midi(bytes(data[: chance.choice((None, chance.randrange(len(data))))])).performance
            read += 1
            assert np.all(np.diff(notes.onset) >= 0) and np.all(notes.offset >= notes.onset)
            assert notes.pitch.max() < 128 and 0 < notes.velocity.min() <= notes.velocity.max() < 128
    assert read > 1000
