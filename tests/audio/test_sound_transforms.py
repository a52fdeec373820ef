"""Mixing, tuning, cutting and joining, each on inputs drawn from a seed."""

import av
import numpy as np
import pytest

from pianoprint.audio.channels import mixed
from pianoprint.audio.listening_copy import copied
from pianoprint.audio.parts import SAME_NOTE, PartTranscription, cut, joined_notes
from pianoprint.audio.tuning import estimate_cents, retuned
from pianoprint.performance.origin import Stretch
from tests.sounds import RATE, hiss, piano, silence

SEEDS = range(4)


def seconds_of(samples):
    return (samples[start : start + RATE] for start in range(0, len(samples), RATE))


def mix(*channels):
    warnings = []
    return np.concatenate(list(mixed(seconds_of(np.column_stack(channels)), warnings))), warnings


def tones(cents, seconds=2):
    time = np.arange(seconds * RATE) / RATE
    return sum(np.sin(2 * np.pi * 440 * 2 ** (key / 12 + cents / 1200) * time) for key in (-9, -2, 7)) / 4


@pytest.mark.parametrize("seed", SEEDS)
def test_any_mix_of_dead_and_inverted_channels_gives_the_piano(seed):
    chance, sound = np.random.default_rng(seed), piano(4)
    gains = chance.permutation([1, *chance.choice([-1, 0, 1], chance.integers(1, 8))]).astype(np.float32)
    mono, warnings = mix(*(gain * sound for gain in gains))
    assert np.allclose(mono, gains[gains != 0][0] * sound, atol=1e-3)
    assert len(warnings) == (-1 in gains)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_channel_that_is_inverted_for_a_while_is_turned_round_just_then(seed):
    chance, sound = np.random.default_rng(seed), piano(8)
    start, end = chance.integers(RATE, 3 * RATE), chance.integers(5 * RATE, 6 * RATE)
    right = sound.copy()
    right[start:end] *= -1
    assert np.count_nonzero(np.abs(mix(sound, right)[0] - sound) > 1e-4) < 0.02 * RATE


def test_channels_that_die_in_turn_leave_the_piano():
    sound = piano(4)
    first_half = np.arange(len(sound)) < 2 * RATE
    mono, _ = mix(sound * first_half, sound * ~first_half)
    assert np.allclose(mono[:RATE], sound[:RATE])
    assert np.allclose(mono[RATE:], sound[RATE:] / 2)


def test_true_stereo_is_simply_averaged():
    left, right = piano(4), piano(4, player=1)
    mono, warnings = mix(left, right)
    assert np.allclose(mono, (left + right) / 2) and not warnings


@pytest.mark.parametrize("seed", SEEDS)
def test_the_tuning_is_found_through_hiss_and_hum(seed):
    cents = np.random.default_rng(seed).uniform(-46, 46)
    hum = 0.05 * np.sin(2 * np.pi * 50 * np.arange(3 * RATE) / RATE)
    assert estimate_cents(piano(3, seed, cents=cents) + hiss(3, 0.01) + hum) == pytest.approx(cents, abs=3)


def test_a_tape_near_a_quarter_tone_stays_in_one_key():
    assert estimate_cents(tones(53)) == pytest.approx(-47, abs=1)
    assert estimate_cents(tones(53), near=48) == pytest.approx(53, abs=1)
    assert estimate_cents(tones(-20), near=45) == pytest.approx(-20, abs=1)


@pytest.mark.parametrize("cents", [-50, -17, 31, 50])
def test_retuning_brings_the_pitch_to_440_and_says_how_time_stretched(cents):
    blocks, slower = retuned(tones(cents), cents)
    samples = np.concatenate(list(blocks))
    assert np.argmax(np.abs(np.fft.rfft(samples, 10 * RATE))[6000:]) / 10 + 600 == pytest.approx(
        659.26, abs=0.1
    )
    assert slower == pytest.approx(2 ** (cents / 1200), rel=1e-4)
    assert len(samples) == pytest.approx(2 * RATE * slower, abs=2)


@pytest.mark.parametrize("seed", SEEDS)
def test_parts_cover_the_sound_once_wherever_its_blocks_end(seed):
    chance = np.random.default_rng(seed)
    sound = hiss(chance.uniform(30, 50))
    parts = list(cut(np.split(sound, np.sort(chance.integers(0, len(sound), 20))), seconds=9))
    own = [p.samples[round((p.start - p.offset) * RATE) : round((p.end - p.offset) * RATE)] for p in parts]
    assert np.array_equal(np.concatenate(own), sound)
    assert [part.end for part in parts] == [part.end for part in cut([sound], seconds=9)]
    assert all(2 <= part.end - part.start <= 11 for part in parts)


def test_a_part_ends_in_a_pause_and_is_given_before_the_rest_is_read():
    sound = hiss(100)
    sound[26 * RATE : round(26.5 * RATE)] = 0
    blocks = seconds_of(sound)
    assert 26.1 < next(cut(blocks, seconds=30)).end < 26.4
    assert len(list(blocks)) > 60


@pytest.mark.parametrize("seed", SEEDS)
def test_no_note_at_a_cut_is_lost_or_doubled(seed):
    chance, pitches = np.random.default_rng(seed), np.arange(21, 109)
    onsets = 10 + chance.uniform(-0.1, 0.1, 88)

    def found(start, end):
        times = onsets + chance.uniform(-0.02, 0.02, 88)
        rows = np.c_[times, times + 1, pitches, pitches][
            (start - SAME_NOTE <= times) & (times < end + SAME_NOTE)
        ]
        return PartTranscription(
            stretches=[Stretch(start=start, end=end, kind="piano")], notes=rows.tobytes(), tunings=[]
        )

    assert sorted(joined_notes([found(0, 10), found(10, 20)]).pitch) == pitches.tolist()


def test_the_listening_copy_is_small_private_and_in_step(tmp_path):
    sound, path = np.concatenate((silence(2), piano(8))), tmp_path / "copy.opus"
    for _ in copied(seconds_of(sound), path):
        assert not path.exists()
    with av.open(path) as copy:
        assert (copy.format.name, copy.streams.audio[0].codec_context.layout.name) == ("ogg", "mono")
        samples = np.concatenate([frame.to_ndarray()[0] for frame in copy.decode(audio=0)])
    assert len(samples) == pytest.approx(10 * 48000, abs=48)
    expected = np.interp(np.arange(len(samples)) / 48000, np.arange(len(sound)) / RATE, sound)
    assert np.corrcoef(samples, expected)[0, 1] > 0.95
    assert path.stat().st_size < 10 * 36_000 / 8
    assert list(tmp_path.iterdir()) == [path] and not path.stat().st_mode & 0o077
