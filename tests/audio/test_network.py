import itertools
import threading
from concurrent.futures import ThreadPoolExecutor
from importlib import metadata
from types import SimpleNamespace

import numpy as np
import pytest

from pianoprint.audio.network import weights, windows
from pianoprint.audio.network.intervals import Decoder, Note, best_intervals
from pianoprint.audio.network.key_filter import may_sound
from pianoprint.audio.network.notes import RATE, Network, find_notes
from pianoprint.cancellation import Cancelled, cancellation
from pianoprint.errors import InputError
from pianoprint.performance.notes import Performance
from tests import sounds

SECOND_WINDOW = (windows.WINDOW - windows.OVERLAP) / RATE
SEAM = windows.OVERLAP / RATE / 2


@pytest.mark.slow
def test_a_melody_is_heard_once_across_two_windows():
    pitches = itertools.cycle([60, 64, 67, 72, 69, 65, 62])
    played = Performance.from_rows([(at, at + 0.3, next(pitches), 80) for at in np.arange(0, 18, 0.4)])
    done = []
    heard = find_notes(np.array_split(sounds.render(played, seconds=18), 7), progress=done.append)
    assert heard.pitch.tolist() == played.pitch.tolist()
    assert heard.onset == pytest.approx(played.onset, abs=0.02)
    assert np.median(heard.offset - heard.onset) == pytest.approx(0.3, abs=0.1)
    assert done == pytest.approx([15.8, 18], abs=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("blocks", [[], [sounds.silence(40)]])
def test_silence_has_no_notes(blocks):
    assert len(find_notes(blocks)) == 0


@pytest.mark.slow
def test_cancelling_stops_the_window_in_hand_and_its_threads():
    stop, before = threading.Event(), set(threading.enumerate())

    def blocks():
        yield sounds.hiss(17)
        stop.set()

    token = cancellation.set(stop)
    try:
        with pytest.raises(Cancelled):
            find_notes(blocks())
    finally:
        cancellation.reset(token)
    assert set(threading.enumerate()) <= before


@pytest.mark.parametrize("seed", range(10))
def test_the_chosen_intervals_score_as_much_as_a_plain_search_finds(seed):
    chance = np.random.default_rng(seed)
    starts, ends = chance.normal(size=(2, 120, 4)).astype(np.float32)
    starts[:, 0], ends[:, 0] = -4, 1
    alone = chance.normal(-1, 1, 120).astype(np.float32)

    def score(first, last):
        return alone[first] if first == last else (last - first) * starts[first] @ ends[last]

    best = []
    for last in range(120):
        ways = [best[first] + max(score(first, last), 0) for first in range(last)]
        best.append(max(ways, default=0) + max(alone[last], 0))
    chosen = best_intervals(starts, ends, alone)
    assert all(one[1] <= following[0] for one, following in itertools.pairwise(chosen))
    assert sum(score(*interval) for interval in chosen) == pytest.approx(best[-1], rel=1e-4)


def test_windows_hold_the_samples_of_their_times():
    samples = np.arange(40 * RATE, dtype=np.float32)
    cut = list(windows.cut(np.array_split(samples, 13)))
    assert [len(window) for _, window in cut] == [windows.WINDOW] * 3
    assert [window[RATE] for _, window in cut] == [round((start + 1) * RATE) for start, _ in cut]
    assert cut[-1][1].max() == samples[-1]


@pytest.mark.parametrize("first, second", [(-0.01, 0.01), (0.01, -0.01), (0.04, 0.06), (-0.04, -0.06)])
def test_a_note_on_the_seam_is_kept_once(first, second):
    early = Note(SECOND_WINDOW + SEAM + first, 16, 60, 80)
    joined = windows.join([(0, [early]), (SECOND_WINDOW, [Note(SEAM + second, 3, 60, 80)])])
    assert joined.offset.tolist() == [SECOND_WINDOW + 3]


def test_a_note_held_through_a_whole_window_is_one_note():
    held = Note(0, 16, 40, 1, struck=False)
    joined = windows.join(
        [(0, [Note(5, 16, 40, 90)]), (SECOND_WINDOW, [held]), (2 * SECOND_WINDOW, [held._replace(offset=2)])]
    )
    assert joined.rows().tolist() == [[5, 2 * SECOND_WINDOW + 2, 40, 90]]


def test_missing_weights_say_how_to_install_them(monkeypatch):
    def absent(name):
        raise metadata.PackageNotFoundError(name)

    monkeypatch.setattr(metadata, "distribution", absent)
    with pytest.raises(InputError, match=r"pip install --no-deps transkun==2\.0\.1"):
        weights.read_weights()


def test_other_weights_are_refused(monkeypatch, tmp_path):
    (tmp_path / "other.pt").write_bytes(b"other weights")
    package = SimpleNamespace(locate_file=lambda _: tmp_path / "other.pt")
    monkeypatch.setattr(metadata, "distribution", lambda _: package)
    with pytest.raises(InputError, match=r"not transkun 2\.0\.1's"):
        weights.read_weights()


@pytest.mark.slow
def test_no_note_begins_in_silence():
    decoder, chance = Decoder(weights.read_weights()), np.random.default_rng(0)
    tracks = chance.normal(0, 3, (4, 88, 256)).astype(np.float32)  # noise, which scores as notes everywhere
    mel = np.ones((691, 229, 6), np.float32)
    with ThreadPoolExecutor(1) as cores:
        assert min(note.onset for note in decoder(np.arange(60, 64), tracks, mel, cores)) < 5
        mel[:431] = 0  # ten seconds
        assert min(note.onset for note in decoder(np.arange(60, 64), tracks, mel, cores)) > 9.99


@pytest.mark.slow
def test_most_silent_keys_are_dropped_and_no_sounding_one():
    pitches = [36, 48, 55, 64, 70, 81]
    played = Performance.from_rows([(1 + 2 * n, 2 + 2 * n, pitch, 70) for n, pitch in enumerate(pitches)])
    sound = sounds.render(played)
    network = Network()
    with ThreadPoolExecutor(2) as cores:
        tokens = network.convolutions(network.spectrum(next(windows.cut([sound]))[1]), cores)
        keys, tracks = network.encoder(tokens, cores, may_sound)
    assert set(pitches) <= set(keys.tolist())
    assert len(tracks) == len(keys) < 44
