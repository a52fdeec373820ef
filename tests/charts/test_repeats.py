"""A second repeat with no opening sign, as in most baroque dances."""

import pytest

from pianoprint.charts.readers import read_charts
from pianoprint.limits import Limits
from pianoprint.notation.repeats import Marks, unfold

FIRST, BACK = Marks(endings=(1,), end_repeat=True), Marks(end_repeat=True)
SECOND, OPEN_SECOND = Marks(endings=(2,), closes=True), Marks(endings=(2,))


@pytest.mark.parametrize(
    ("marks", "played"),
    [
        ([Marks(), BACK, Marks(), BACK], "0101 2323"),
        ([Marks(), FIRST, SECOND, Marks(), BACK], "0102 3434"),
        ([Marks(), FIRST, OPEN_SECOND, Marks(closes=True), Marks(), BACK], "01023 4545"),
        ([Marks(), FIRST, SECOND, Marks(), FIRST, SECOND], "0102 3435"),
        ([Marks(), FIRST, SECOND, Marks(), Marks(start_repeat=True), BACK], "0102 3 4545"),
        ([Marks(), FIRST, OPEN_SECOND, Marks(), BACK], "01 0234"),
    ],
)
def test_it_goes_back_to_where_the_first_ended(marks, played):
    assert unfold(marks) == [int(bar) for bar in played.replace(" ", "")]


@pytest.mark.parametrize(
    "text", ["|: C |1. D :|2. E | F || G | A :|", "irealbook://T=Me=Swing=C=n={T44C |N1D }|N2E |F ][G |A }"]
)
def test_in_a_chart_a_double_bar_closes_the_second_ending(text):
    [chart] = read_charts(text.encode(), source="a.txt", limits=Limits())
    assert [bar.chords[0][1].root for bar in chart.bars] == [0, 2, 0, 4, 5, 7, 9, 7, 9]
