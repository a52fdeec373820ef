import hashlib
import math
import runpy
from pathlib import Path

import numpy as np
import pytest
import symusic

from pianoprint.errors import InputError
from pianoprint.performance.midi import read_midi
from pianoprint.performance.notes import Performance
from pianoprint.performance.recording import read_recording
from pianoprint.performance.writing import write_midi

EXAMPLES = Path(__file__).parents[2] / "examples"
FOUR_NOTES = write_midi(Performance.from_rows([(second, second + 9, 60 + second, 80) for second in range(4)]))


def test_span_keeps_the_times_of_the_file():
    recording = read_recording(FOUR_NOTES, start=1, end=3)
    assert recording.performance.rows().tolist() == [[1, 6, 61, 80], [2, 7, 62, 80]]
    assert recording.sha256 == hashlib.sha256(FOUR_NOTES).hexdigest()


@pytest.mark.parametrize("end", [1e6, math.inf])
def test_end_past_the_last_note_means_the_end_of_the_file(end):
    assert len(read_recording(FOUR_NOTES, end=end).performance) == 4


def test_silent_span_is_empty_with_a_warning():
    recording = read_recording(FOUR_NOTES, start=1.2, end=1.8)
    assert (len(recording.performance), len(recording.warnings)) == (0, 1)


@pytest.mark.parametrize(
    ("start", "end"),
    [(-1, None), (None, -1), (math.nan, None), (0, math.nan), (2, 2), (2, 1), (None, 0), (3.5, None)],
)
def test_impossible_span_is_refused(start, end):
    with pytest.raises(InputError) as refusal:
        read_recording(FOUR_NOTES, start=start, end=end)
    assert refusal.value.cause == "bad-span"


@pytest.mark.parametrize("seed", range(5))
def test_written_file_reads_back_the_same(seed):
    rng = np.random.default_rng(seed)
    onset = np.cumsum(rng.choice([100, 127, 128, 16_384, 2_097_152], 60, p=[0.3, 0.3, 0.2, 0.15, 0.05]))
    rows = np.column_stack(
        (onset / 1000, (onset + 100) / 1000, rng.integers(60, 63, 60), rng.integers(1, 128, 60))
    )
    data = write_midi(Performance.from_rows(rows))
    np.testing.assert_allclose(read_midi(data).performance.rows(), rows, atol=1e-9, rtol=0)
    assert [note.time for note in symusic.Score.from_midi(data).tracks[0].notes] == onset.tolist()


def test_empty_performance_is_written_as_a_valid_file():
    assert symusic.Score.from_midi(write_midi(Performance.from_rows([]))).note_num() == 0


def test_example_is_what_its_script_makes():
    blues = runpy.run_path(str(EXAMPLES / "make_blues.py"))["blues"]()
    assert len(blues) > 700 and 85 < blues.seconds < 100
    assert (EXAMPLES / "blues.mid").read_bytes() == write_midi(blues)
